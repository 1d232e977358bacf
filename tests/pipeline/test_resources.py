"""Jobs declare the card and the memory that they need, and Snakemake keeps them apart."""

import pytest
from harness import python_target

from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.pipeline import resources
from opgate.render import cases

pytestmark = pytest.mark.slow

# A worker's first call takes a seat until it exits, and waits a while for company.
PRELUDE = """
import fcntl, functools, glob

facts["gpu"] = "imagined"

@functools.lru_cache
def sit():
    seat = open(f"seat-{os.getpid()}", "w")
    fcntl.flock(seat, fcntl.LOCK_EX)
    for _ in range(int(options["patience"]) * 10):
        if any(taken(name) for name in glob.glob("seat-*") if name != seat.name):
            open("met", "w").close()
        if os.path.exists("met"):
            break
        time.sleep(0.1)
    return seat

def taken(name):
    try:
        with open(name) as seat:
            fcntl.flock(seat, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
"""


def run_together(project, devices, *words, patience=2):
    project.python_library({"negative": "sit()\n-x"}, prelude=PRELUDE, options=["patience"])
    targets = {
        f"t{number}": python_target(device=device, options={"patience": patience})
        for number, device in enumerate(devices)
    }
    project.configure(targets=targets)
    project.snakemake("report", *words, cores=8).expect(0)
    return (project.folder / "met").exists()


def test_jobs_on_one_card_take_turns(project):
    assert not run_together(project, ["gpu", "gpu:0"])


def test_jobs_on_different_cards_run_together(project):
    assert run_together(project, ["gpu:0", "gpu:1"], patience=50)


def test_the_gpu_resource_lets_jobs_share_a_card(project):
    assert run_together(project, ["gpu", "gpu"], "--resources", "gpu=2", patience=50)


def test_jobs_take_turns_when_memory_is_short_of_even_one(project):
    assert not run_together(project, ["cpu", "cpu"], "--resources", "mem_mb=300")


def test_declared_memory_grows_with_the_largest_case(project, monkeypatch):
    project.python_library()
    project.configure(targets={"toy": python_target()}, matrix={"abs": {"shapes": [[1 << 27]]}})
    monkeypatch.chdir(project.folder)
    target = (plan := load(Sources())).targets["toy"]
    cases.render(plan, ["abs", "negative"])
    input_mb = 8 * (1 << 27) >> 20
    assert resources.memory_mb(plan, target, ["negative"]) < input_mb
    assert resources.memory_mb(plan, target, ["negative", "abs"]) > 4 * input_mb
