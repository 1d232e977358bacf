"""Binds kernels as Python libraries, and runs the cases of `quick` through them."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from kernels import Kernel

from opgate.cases import matrix
from opgate.catalog import Catalog
from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.results.record import Record
from opgate.stages import prepare
from opgate.verify.runner import Runner
from opgate.worker.session import Session

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
OPERATORS = HERE / "library/operators.py"
_BATCH = 8
_PRELUDES = {
    "numpy": [HERE / "library/adapter.py"],
    "model": [HERE / "library/model_adapter.py"],
    "pytorch": [HERE / "library/pytorch.py"],
}


@dataclass(frozen=True)
class Bound:
    """A kernel, with what its binding says of it."""

    name: str
    kernel: Kernel
    precision: dict = field(default_factory=dict)
    library: str = "numpy"  # for `pytorch`, the kernel gives only the operator and the dtype
    unsupported: str = ""  # a condition


def add_torch_option(parser: argparse.ArgumentParser) -> None:
    default, text = ROOT / ".venv/torch/bin/python", "an interpreter with PyTorch and NumPy"
    parser.add_argument("--torch", type=Path, default=default, metavar="PYTHON", help=text)


@cache
def _catalog(library: str) -> Catalog:
    return Catalog(() if library == "model" else (OPERATORS,))


def _binding(one: Bound) -> dict:
    op = _catalog(one.library).operator(one.kernel.op)
    attrs = [key for key in op.attributes if one.library == "model" or key not in op.optional]
    arguments = [tensor.name for tensor in op.tensors] + [f"{key}={key}" for key in attrs]
    function = f"PYTORCH[{op.name!r}]" if one.library == "pytorch" else repr(one.kernel)
    entry = {"name": one.name, "call": f"{function}({', '.join(arguments)})"}
    entry["call"] = "{% raw %}" + entry["call"] + "{% endraw %}"
    entry["dtypes"] = [one.kernel.dtype]
    if len(op.variables) > 1:
        entry["other_dtypes"] = list(op.variables[1]) if one.library == "model" else ["float32"]
    if one.precision:
        entry["precision"] = [{**one.precision, "reason": "The kernel computes that way."}]
    if one.unsupported:
        entry["unsupported"] = [{"when": one.unsupported, "reason": "The benchmark leaves it out."}]
    return entry


def _write_library(folder: Path, kernels: Sequence[Bound]) -> None:
    operators: dict[str, list] = {}
    for one in kernels:
        operators.setdefault(one.kernel.op, []).append(_binding(one))
    library = kernels[0].library
    start = f"import sys\nsys.path.insert(0, {str(HERE)!r})\n"
    document = {
        "format": 1,
        "language": "python",
        **({"framework": "torch"} if library == "pytorch" else {}),
        "prelude": start + "\n".join(path.read_text() for path in _PRELUDES[library]),
        "defaults": {"adapter": "Eager" if library == "pytorch" else "Explicit", "gradients": True},
        "operator_files": [] if library == "model" else [str(OPERATORS)],
        "operators": operators,
    }
    folder.mkdir()
    (folder / "bindings.yaml").write_text(yaml.safe_dump(document))


class Bench:
    """One worker for each library."""

    def __init__(self, kernels: Sequence[Bound], folder: Path, torch: Path | None) -> None:
        targets = {}
        for name in sorted({one.library for one in kernels}):
            _write_library(folder / name, [one for one in kernels if one.library == name])
            python = str(torch.absolute()) if name == "pytorch" else sys.executable
            targets[name] = {"library": str(folder / name), "python": python, "env": ONE_THREAD}
        config = {"outdir": str(folder / "results"), "builds": {}, "targets": targets}
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        self.plan = load(Sources([str(folder / "config.yaml")]))
        self.targets = [prepare.ready(self.plan, name) for name in targets]
        self.kernels = {one.name: one for one in kernels}
        self.tiled, self.cases = True, cache(self._cases)

    def _cases(self, op: str) -> list:
        """Of every library, so that all the kernels of an operator meet the same."""
        having = [one for one in self.targets if op in one.library.bindings]
        given = (one.matrices[op] for one in having)
        used = (one if self.tiled else replace(one, tiled=()) for one in given)
        found = (case for one in used for case in matrix.cases(having[0].operator(op), one))
        return list({case.id: case for case in found}.values())

    def records(self, seed: int, finished: set[str] = frozenset()) -> Iterator[Record]:
        """Every kernel on its cases. Add a kernel's name to `finished` to stop running it."""
        with ExitStack() as stack:
            plan = replace(self.plan, seed=seed)
            sessions = [stack.enter_context(Session(plan, one)) for one in self.targets]
            for op in dict.fromkeys(one.kernel.op for one in self.kernels.values()):
                runners = [Runner(one, op) for one in sessions if op in one.target.library.bindings]
                yield from self._of_operator(runners, self.cases(op), finished)

    def _of_operator(self, runners: list[Runner], cases: list, finished: set[str]):
        make, shared_data = runners[0].data_of, {}

        def shared(case):
            if case.id not in shared_data:
                shared_data[case.id] = make(case)
            return shared_data[case.id]

        for runner in runners:
            runner.data_of = shared
            # A second try only places the blame, and starts a worker to do so.
            runner.retries.retry = lambda *_: None
        for start in range(0, len(cases), _BATCH):
            shared_data.clear()
            for runner in runners:
                runner.call_modes[:] = [
                    call_mode
                    for call_mode in runner.call_modes
                    if call_mode.binding.name not in finished
                ]
                yield from runner.run(cases[start : start + _BATCH])


@contextmanager
def bench(kernels: Sequence[Bound], torch: Path | None = None) -> Iterator[Bench]:
    with TemporaryDirectory(prefix="opgate-precision-") as folder:
        yield Bench(kernels, Path(folder), torch)


def summary(record: Record) -> str:
    return f"{record.case}: {' '.join(record.message.split())}"
