"""From a check's answer to its record."""

import math
import traceback
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from opgate import hiding
from opgate.checks.check import Answer, CallMode, Check, Unfit
from opgate.checks.explanation import explain
from opgate.checks.judge import comparable
from opgate.errors import UserError
from opgate.library.model import KnownIssue
from opgate.results.finding import Finding
from opgate.results.grouping import group, in_turn
from opgate.results.record import Record
from opgate.spec.case import Case
from opgate.spec.operator import Operator
from opgate.worker.protocol import Reply

_EXPLAINED, _MANY = 5, 64
PICTURES_KEPT, _BEST_SIZE = 6, 4096


class Recorder:
    """For one operator on one target."""

    def __init__(self, target: str, op: Operator) -> None:
        self._target, self._op = target, op
        self._explained = Counter[object]()

    def record(self, call_mode: CallMode, case: str, grad: str | None, finding: Finding) -> Record:
        names = self._target, self._op.name, self._op.family, *call_mode.key
        made = Record(*names, case, "gradient" if grad else self._op.check, **vars(finding))
        made.message, made.stderr = hiding.scrub(made.message), hiding.scrub(made.stderr)
        return made

    def of_check(self, check: Check, finding: Finding) -> Record:
        made = self.record(check.call_mode, check.data.id, check.data.grad, finding)
        made.check = check.data.check
        return made

    def of_first_try(self, check: Check, finding: Finding) -> Record:
        """A witness is held to its issue."""
        # A release that lacks the call declines it, and then has no defect in it to show.
        declined = finding.status == "skipped" and (finding.kind == "absent" or not check.refusal)
        if (issue := check.data.witness_of) and not declined:
            finding = of_witness(issue, finding)
        return self.of_check(check, finding)

    def of_refusal(self, check: Check) -> Record:
        finding = Finding("skipped", str(check.refusal))
        if check.binding.is_absent(check.scope):
            finding.kind = "absent"
        elif isinstance(check.refusal, Unfit):
            finding.kind = "unfit"
        return self.of_first_try(check, finding)

    def explain(self, record: Record, check: Check, answer: Answer) -> None:
        """The first few failures get a thorough search, and the first few of larger outputs."""
        if record.kind == "value" and record.worst and isinstance(answer, Reply):
            key = record.call, record.check, check.data.variables, record.worst.total >= _MANY
            self._explained[key] += 1
            outputs = comparable(check, check.decoded(answer))
            if text := explain(check, outputs, self._explained[key] <= _EXPLAINED):
                record.message += f"; {text}"


def thin_pictures(records: Sequence[Record]) -> None:
    """Leave a few of an operator's pictures: the most telling, of unlike calls and dtypes."""

    def merit(record: Record) -> tuple[bool, float]:
        assert record.picture and record.worst
        return not record.worst.where, abs(math.log(math.prod(record.picture.shape) / _BEST_SIZE))

    pictured = sorted((one for one in records if one.picture), key=merit)
    alike = group(pictured, lambda one: (one.call, one.check, one.dtype)).values()
    for record in islice(in_turn(alike), PICTURES_KEPT, None):
        record.picture = None


def named(item: Case | KnownIssue) -> tuple[str, str | None]:
    """The id of a case or a witness, and its `grad_req`s."""
    return (item.id, item.grad) if isinstance(item, Case) else (item.case_id, item.witness.grad)


def of_witness(issue: KnownIssue, finding: Finding) -> Finding:
    """A witness must fail in the way that its issue says. An intermittent one may also pass."""
    name = issue.entry.id
    if finding.status == "passed" and issue.entry.witness.intermittent:
        return replace(finding, message="the defect did not show this time", issues=[name])
    if finding.status == "passed":
        text = (
            f"the witness of {name} passes; remove the issue, or narrow it to where it still fails"
        )
    elif finding.status == "skipped":
        text = f"the witness of {name} cannot run: {finding.message}"
    elif finding.status == "known" and name not in finding.issues:
        text = f"the witness of {name} shows only {', '.join(finding.issues)}"
    else:
        return finding
    return Finding("failed", text, "stale_issue", issues=[name])


def our_fault(error: Exception) -> Finding:
    """A broken reference or condition must cost its cases, and not pass for the library's fault."""
    if isinstance(error, UserError):
        return Finding("error", f"in the library's bindings or known issues, {error}", "judge")
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{frame.filename.rpartition('/')[2]}:{frame.lineno}"
    return Finding("error", f"the judge raised {type(error).__name__} at {where}: {error}", "judge")
