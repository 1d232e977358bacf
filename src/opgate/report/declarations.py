"""What the bindings declare. Targets of one library mostly share that, so each is told once."""

from dataclasses import dataclass

from opgate.results.grouping import group
from opgate.results.run import Run

TITLES = {
    "difference": "Documented differences",
    "precision": "Declared precision",
    "limit": "Limits that cases are fitted to",
    "unsupported": "Unsupported inputs",
}


@dataclass
class Declared:
    kind: str
    text: str
    reason: str
    calls: dict[str, list[str]]  # by operator
    targets: list[str]

    @property
    def every_call(self) -> list[str]:
        return list(dict.fromkeys(call for own in self.calls.values() for call in own))


def declarations(run: Run) -> list[Declared]:
    """An entry holds for each of its calls on each of its targets."""
    found: dict[tuple[object, ...], Declared] = {}
    for target in run.targets:
        grouped = group(target.declarations, lambda each: (each.kind, each.text, each.reason))
        for said, same in grouped.items():
            names = dict.fromkeys((each.op, each.call) for each in same)
            by_op = group(names, lambda name: name[0]).items()
            calls = {op: [call for _, call in own] for op, own in by_op}
            entry = found.setdefault((*said, *names), Declared(*said, calls, []))
            entry.targets.append(target.name)
    return list(found.values())
