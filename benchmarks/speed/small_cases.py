"""A project with any number of small, forward MXNet cases, and the same cases for the peer."""

import itertools
import json
import math
import shutil
from pathlib import Path

import yaml

from opgate.spec.case import Case

UNARY = ["negative", "abs", "square", "sqrt", "exp", "log", "sin", "tanh", "floor"]
BINARY = {"add": "broadcast_add", "subtract": "broadcast_sub", "multiply": "broadcast_mul"}
DTYPES = ["float16", "float32", "float64"]
CASES_PER_SHAPE, SHIPPED_CASES = 272, 1_350  # about; the shipped matrix always applies too


def write(folder: Path, cases: int) -> None:
    operators = {op: f"mx.nd.{op}({{{{ x }}}})" for op in UNARY}
    operators |= {op: f"mx.nd.{call}({{{{ x }}}}, {{{{ y }}}})" for op, call in BINARY.items()}
    bindings = {
        "format": 1,
        "based_on": "mxnet",
        "defaults": {"adapter": "Nd", "dtypes": DTYPES},
        "operators": operators,
    }
    every = (one for rank in (2, 3, 4) for one in itertools.product(range(1, 17), repeat=rank))
    shapes = sorted(every, key=math.prod)[: (cases - SHIPPED_CASES) // CASES_PER_SHAPE]
    config = {
        "builds": {},
        "targets": {"mxnet": {"library": "small"}},
        "matrix": {", ".join(operators): {"shapes": list(map(list, shapes))}},
    }
    (folder / "small").mkdir(parents=True, exist_ok=True)
    (folder / "small/bindings.yaml").write_text(yaml.dump(bindings))
    (folder / "config.yaml").write_text(yaml.dump(config, default_flow_style=None))


def write_peer(folder: Path, records: Path) -> int:
    """The cases that opgate ran. Returns their number."""
    with records.open() as lines:
        ran = [one for one in map(json.loads, lines) if one["status"] != "skipped"]
    cases = [
        {"id": case.id, "op": case.op, "dtype": case.dtypes[0], "shapes": case.shapes}
        | {"call": record["call"].rpartition(".")[2]}
        for record in ran
        for case in [Case.parse(record["case"])]
    ]
    folder.mkdir(exist_ok=True)
    (folder / "cases.json").write_text(json.dumps(cases))
    shutil.copy(Path(__file__).with_name("peer.py"), folder / "test_operators.py")
    return len(cases)
