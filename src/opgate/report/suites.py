"""The JUnit suite of one (target, operator), in the dialect that both GitLab and Jenkins read."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple
from xml.etree import ElementTree

from junit_xml import TestCase, TestSuite

from opgate.report.terminal import call_name, describe
from opgate.results.grouping import group
from opgate.results.record import Record, Status
from opgate.results.records import Pair
from opgate.text import clean, headline, one_line, plural

STDERR_LINES = 40
# The attribute that counts each status, besides `tests`.
_COUNTED_AS: dict[Status, str] = {
    "failed": "failures",
    "error": "errors",
    "known": "skipped",
    "skipped": "skipped",
}

WHOLE = "whole"
# How a suite may be folded: its passes always, and of each other status all but so many.
FOLDS: dict[str, int | None] = {"passes": None, "100": 100, "10": 10, "1": 1, "0": 0}


class Suite(NamedTuple):
    statuses: Counter[Status]
    seconds: float
    xml: str


@dataclass(frozen=True)
class Suites:
    """Makes one target's suites. The fields are all that those depend on, but for the records."""

    target: str
    tier: str
    seed: int
    replay_flags: Sequence[str]
    reasons: Mapping[str, str]  # of known issues, by id

    def of(self, pair: Pair, fold: str = WHOLE) -> Suite:
        named = {name for members in pair.census for name in members.issues} & self.reasons.keys()
        reasons = [(name, self.reasons[name]) for name in sorted(named)]
        key = repr((self.target, self.tier, self.seed, list(self.replay_flags), reasons))
        made = pair.derived(f"junit-{fold}", key, partial(self._serialised, fold))
        head, _, xml = made.decode().partition("\n")
        statuses, seconds = json.loads(head)
        return Suite(Counter(statuses), seconds, xml)

    def _serialised(self, fold: str, records: Sequence[Record]) -> bytes:
        cases = list(map(self._case, records)) if fold == WHOLE else self._folded(records, fold)
        statuses = Counter(record.status for record in records)
        properties = {"tier": one_line(self.tier), "seed": self.seed}
        suite = _suite(self.target, records[0].op, cases, statuses, properties)
        return f"{json.dumps([suite.statuses, suite.seconds])}\n{suite.xml}".encode()

    def _folded(self, records: Sequence[Record], fold: str) -> list[TestCase]:
        cases: list[TestCase] = []
        for (status, flaky), members in group(records, lambda r: (r.status, r.flaky)).items():
            shown = members[: 0 if status == "passed" and not flaky else FOLDS[fold]]
            cases += map(self._case, shown)
            if rest := members[len(shown) :]:
                cases.append(self._folded_case(rest))
        return cases

    def _case(self, record: Record) -> TestCase:
        case = TestCase(f"{one_line(record.case)} {call_name(record)}", elapsed_sec=record.seconds)
        if record.status == "skipped":
            _mark(case, "skipped", record.message)
        elif record.status != "passed" or record.flaky:
            text = describe(record, self.replay_flags, STDERR_LINES)
            if record.bad and record.replay():
                text += "\n  for a standalone reproducer, add: --reproducer FILE"
            message = self._excuse(record) if record.status == "known" else record.message
            if record.bad and record.worst and record.worst.where:
                message = f"{headline(message, 800)}; {record.worst.where}"
            _mark(case, record.status, message, text, record.kind)
        return case

    def _folded_case(self, records: list[Record]) -> TestCase:
        first = records[0]
        name = f"{first.op}[*] {plural(len(records), 'case')}: {first.status}"
        name += ", flaky" if first.flaky else ""
        case = TestCase(one_line(name), elapsed_sec=sum(record.seconds for record in records))
        if first.status != "passed":
            message = "folded to keep this file small; report.html and records.jsonl list each"
            text = f"{message}. The first:\n{describe(first, self.replay_flags)}"
            _mark(case, first.status, message, text)
        return case

    def _excuse(self, record: Record) -> str:
        return "; ".join(
            f"known issue {name}: {' '.join(self.reasons.get(name, record.message).split())}"
            for name in record.issues
        )


def note(package: str, kind: str, name: str, status: Status, why: str, text: str = "") -> Suite:
    """A suite of one testcase that is not a record."""
    case = TestCase(one_line(name))
    _mark(case, status, why, text or why)
    return _suite(package, kind, [case], Counter([status]))


def _mark(
    case: TestCase, status: Status, message: str, text: str = "", kind: str | None = None
) -> None:
    # junit-xml leaves out a failure that has no words, which would turn it into a pass.
    message = headline(message, width=1000) or status
    text = clean(text)
    if status == "failed":
        case.add_failure_info(message, text, kind)
    elif status == "error":
        case.add_error_info(message, text, kind)
    elif status == "passed":
        case.stdout = text
    else:
        case.add_skipped_info(message, text)


def _suite(
    package: str,
    kind: str,
    cases: list[TestCase],
    statuses: Counter[Status],
    properties: dict[str, object] | None = None,
) -> Suite:
    # Jenkins splits a class name at its last dot, so only the target may have dots of its own.
    classname = one_line(f"{package}.{kind.replace('.', '_')}")
    taken: set[str] = set()
    for case in cases:
        case.classname = classname
        while case.name in taken:  # GitLab drops a repeated name, even if it is the failure
            case.name += f" #{len(taken)}"
        taken.add(case.name)
    seconds = sum(case.elapsed_sec or 0.0 for case in cases)
    element = TestSuite(classname, cases, properties=properties).build_xml_doc()
    element.attrib.update(counts(statuses, seconds))
    return Suite(statuses, seconds, ElementTree.tostring(element, encoding="unicode"))


def counts(statuses: Counter[Status], seconds: float) -> dict[str, str]:
    """Counts of results, which stay true when one testcase stands for many."""
    found = Counter(tests=statuses.total())
    for status, attribute in _COUNTED_AS.items():
        found[attribute] += statuses[status]
    return {**{name: str(count) for name, count in found.items()}, "time": f"{seconds:.3f}"}
