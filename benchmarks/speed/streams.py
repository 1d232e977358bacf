"""The memory of `opgate diff` and `opgate merge`, on two million made-up records."""

import random
import sys
from functools import partial
from pathlib import Path

from timed import timed

from opgate.results import stored
from opgate.results.origin import Origin
from opgate.results.record import Record, encode
from opgate.results.records import Records, StreamedPair
from opgate.results.run import Run, TargetResult

OPGATE = str(Path(sys.executable).with_name("opgate"))
TARGETS, OPERATORS, CASES = ("first", "second"), [f"op{number}" for number in range(500)], 2000
FAILING = 0.01


def lines(target: str, op: str) -> bytes:
    rng = random.Random(f"{target} {op}")

    def one(number: int) -> Record:
        case = f"{op}[float32,{number}x7,axis=-1,normal]"
        record = Record(target, op, "made_up", f"lib.{op}", "eager", case, "forward", "passed")
        record.seconds, record.error_ratio = rng.random() / 1000, round(rng.random(), 3)
        if rng.random() < FAILING:
            record.status, record.kind, record.error_ratio = "failed", "value", None
            record.message = f"1 of 999 values wrong; worst at [5]: got {rng.random()}, want 0"
        return record

    return encode(map(one, range(CASES)))


def write(folder: Path, target: str) -> None:
    """One machine's part of a run."""
    settings = {name: {"build": None, "required": True} for name in TARGETS}
    origin = Origin(
        config={"matrix": {}, "builds": {}, "targets": settings},
        planned=dict.fromkeys(TARGETS, OPERATORS),
        share={target: OPERATORS},
    )
    records = Records({op: StreamedPair(partial(lines, target, op)) for op in OPERATORS})
    result = TargetResult(target, "lib", "cpu", True, "ran", records=records)
    families = dict.fromkeys(OPERATORS, "made_up")
    stored.write(
        Run("0", "2026-01-01T00:00:00", "quick", 0, families, [result], origin=origin), folder
    )


def streams(folder: Path, repeats: int) -> None:
    for target in TARGETS:
        write(folder / target, target)
    count = f"{len(TARGETS) * len(OPERATORS) * CASES:,} records"
    print(f"merge of {count}: {timed([OPGATE, 'merge', *TARGETS], folder, {}, 1)}", flush=True)
    compared = [OPGATE, "diff", "results:first", "results:second"]
    print(f"diff of its two targets: {timed(compared, folder, {}, 1)}", flush=True)
