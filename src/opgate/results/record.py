"""One line of `records.jsonl`: the outcome of a case through one call on one target."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from opgate.dtypes import ALL, SCALARS
from opgate.results.picture import Picture
from opgate.text import command_line

FORMAT = 1

Status = Literal["passed", "failed", "error", "known", "skipped"]
STATUSES: tuple[Status, ...] = get_args(Status)

# How an answer can be wrong (status `failed`).
WrongAnswer = Literal[
    "dtype",
    "shape",
    "nonfinite",
    "value",
    "unwritten",
    "input_modified",
    "overrun",
    "unrepeatable",
    "accepted",
]
# How there can be no answer (status `error`).
NoAnswer = Literal["raises", "crash", "timeout", "flood", "memory", "protocol"]
# Why the library was not called (status `error`).
NotRun = Literal["not_built", "given_up", "unrecorded", "judge", "all_skipped"]
# The kinds of a skip. `absent`: this version of the library lacks the call. `blunt`: nothing was
# wrong with the answer, but the check would have passed a 10% error too. `unfit`: opgate could not
# make the case, through no limit of the binding's.
Kind = Literal[WrongAnswer, NoAnswer, "stale_issue", "absent", "blunt", "unfit", NotRun]
_NOT_RUN = get_args(NotRun)

DTYPES = (*ALL, *SCALARS)
_FIRST_WORD = re.compile(r"\[(\w+)")


@dataclass
class Worst:
    """The element furthest from its bound. Numbers are text, since JSON has no NaN or int64."""

    output: str
    index: list[int]
    got: str
    want: str
    bound: str  # "0" when the value must be exact
    wrong: int
    total: int
    together: bool = False  # each value is within its bound, and they fail as a whole
    where: str = ""  # the pattern in which the wrong values lie, if they have one


@dataclass
class Attempt:
    """Another try of the same case under the same fingerprint."""

    status: Status
    message: str
    kind: Kind | None = None
    signal: str | None = None
    stderr: str = ""


@dataclass
class Record:
    target: str
    op: str
    family: str
    call: str
    mode: str
    case: str  # `op[*]` or `op[dtype,*]` when the record stands for many cases
    check: str
    status: Status
    message: str = ""
    kind: Kind | None = None
    seconds: float = 0.0
    covers: int = 1  # how many planned cases this record stands for
    error_ratio: float | None = None  # the largest error ÷ bound of a passing case
    resolution: float | None = None  # the smallest relative error that its check would reject
    worst: Worst | None = None
    picture: Picture | None = None
    signal: str | None = None
    stderr: str = ""
    issues: list[str] = field(default_factory=list)  # the known issues that explain it
    flaky: bool = False  # it did not fail on every try
    attempts: list[Attempt] = field(default_factory=list)

    @property
    def key(self) -> tuple[str, str, str]:
        """What tells this record from the others of its target."""
        return self.call, self.mode, self.case

    @property
    def bad(self) -> bool:
        return self.status in ("failed", "error")

    @property
    def ran(self) -> bool:
        """Whether the library was really called."""
        return self.status != "skipped" and self.kind not in _NOT_RUN

    @property
    def is_fault(self) -> bool:
        """Whether the library itself answered wrongly, or not at all."""
        return self.bad and self.ran

    @property
    def has_literal_inputs(self) -> bool:
        """Whether it is of a witness or a regression case, and not of the matrix."""
        return self.case.partition("[")[2].startswith(("witness=", "regression="))

    @property
    def dtype(self) -> str:
        """Its case's first. There is none for a witness, or for a record of every dtype."""
        first = _FIRST_WORD.search(self.case)
        return first[1] if first and first[1] in DTYPES else ""

    def as_attempt(self) -> Attempt:
        return Attempt(self.status, self.message, self.kind, self.signal, self.stderr)

    def replay(self, flags: Iterable[str] = ()) -> str | None:
        """The shell command that runs this case again, if the record is of one case."""
        if self.case.endswith("*]"):
            return None
        return command_line(
            ["opgate", "replay", self.target, self.case, "--call", self.call, *flags]
        )

    def to_json(self) -> dict[str, Any]:
        """The record without the optional fields that hold their default."""
        data: dict[str, Any] = {"format": FORMAT, **vars(self)}
        for name, default in _OPTIONAL.items():
            if data[name] == default:
                del data[name]
        if self.worst:
            said = vars(self.worst).items()
            data["worst"] = {k: v for k, v in said if v or k not in ("together", "where")}
        if self.picture:
            data["picture"] = vars(self.picture)
        if self.attempts:
            data["attempts"] = [vars(attempt) for attempt in self.attempts]
        return data

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Record":
        fields = {name: value for name, value in data.items() if name != "format"}
        if "worst" in fields:
            fields["worst"] = Worst(**fields["worst"])
        if picture := fields.get("picture"):
            fields["picture"] = Picture(**picture | {"points": list(map(tuple, picture["points"]))})
        if "attempts" in fields:
            fields["attempts"] = [Attempt(**attempt) for attempt in fields["attempts"]]
        return cls(**fields)


_OPTIONAL: dict[str, object] = {
    "kind": None,
    "covers": 1,
    "error_ratio": None,
    "resolution": None,
    "worst": None,
    "picture": None,
    "signal": None,
    "stderr": "",
    "issues": [],
    "flaky": False,
    "attempts": [],
}


def totals(records: Iterable[Record]) -> dict[str, int]:
    counts = Counter(record.status for record in records)
    return {status: counts[status] for status in STATUSES}


def encode(records: Iterable[Record]) -> bytes:
    as_text = json.JSONEncoder(check_circular=False).encode
    return "".join(f"{as_text(record.to_json())}\n" for record in records).encode()


def decode(lines: bytes) -> list[Record]:
    return list(map(Record.from_json, json.loads(b"[%b]" % b",".join(lines.splitlines()))))
