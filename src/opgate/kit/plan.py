"""Reading the plan that a kit was written with."""

import os
import pickle
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from opgate import machine
from opgate.config.plan import Plan
from opgate.tracking import inherited

NAME = "plan.pickle"


class _Locating(pickle.Unpickler):
    def __init__(self, stream: IO[bytes], kit: Path) -> None:
        super().__init__(stream)
        self.kit, self.secrets, self.missing = kit, dict[str, str](), set[str]()

    def persistent_load(self, place: Any) -> Path | str:
        if isinstance(place, list):
            parts = list(map(os.fsdecode, place))
            self.missing.update(name for name in parts[1::2] if name not in os.environ)
            self.secrets |= {os.environ.get(name, ""): name for name in parts[1::2]}
            parts[1::2] = [os.environ.get(name, "") for name in parts[1::2]]
            return "".join(parts)
        text, in_kit, is_path = place
        path = self.kit / text if in_kit else Path(text)
        return path if is_path else str(path)


def load(kit: Path, outdir: Path | None) -> tuple[Plan, set[str]]:
    """The plan for this machine, and the variables that should hold its secrets and do not."""
    with (kit / NAME).open("rb") as stream:
        plan: Plan = (reading := _Locating(stream, kit)).load()
    outdir = outdir.resolve() if outdir else plan.outdir
    plan = replace(plan, outdir=outdir, home=outdir, memory_mb=machine.memory_mb())
    plan = replace(plan, secrets=reading.secrets, variables=inherited.snapshot())
    plan.activate()
    plan.use_memo(writable=False)  # the folder may yet turn out to be the user's
    return plan, reading.missing
