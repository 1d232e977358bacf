"""Deciding whether a known issue explains a failure."""

import re
from collections.abc import Iterable

import numpy as np

from opgate.checks.check import Check
from opgate.dtypes import Array
from opgate.errors import UserError
from opgate.library import conditions
from opgate.library.conditions import Scope
from opgate.library.model import KnownIssue
from opgate.results.record import Kind


class Explainer:
    """The known issues that could explain a failure of one check, and those that did."""

    def __init__(self, check: Check, issues: Iterable[KnownIssue]) -> None:
        self.check, self.issues, self.used = check, issues, dict[str, None]()

    def _candidates(self, kind: Kind) -> Iterable[KnownIssue]:
        check = self.check
        return (
            issue
            for issue in self.issues
            if kind in issue.entry.kind
            and check.data.check in issue.checks
            and issue.concerns(check.binding.name, check.mode)
            and conditions.holds(issue.entry.when, check.scope)
        )

    def foresees(self, kind: Kind) -> bool:
        """A defect that shows only now and then does not earn each case a worker of its own."""
        return any(not issue.entry.witness.intermittent for issue in self._candidates(kind))

    def explains(self, kind: Kind, text: str, signal: str | None = None) -> bool:
        """For a failure of the call as a whole."""
        found = [
            issue.entry.id
            for issue in self._candidates(kind)
            if issue.entry.signal in (None, signal) and re.search(issue.entry.message or "", text)
        ]
        self.used |= dict.fromkeys(found)
        return bool(found)

    def unexplained(self, kind: Kind, wrong: Array, scope: Scope) -> Array:
        """The wrong elements that lie outside every issue's condition."""
        left = wrong
        for issue in self._candidates(kind):
            covered = _mask(issue.entry.where or "True", scope, wrong)
            if (wrong & covered).any():
                self.used[issue.entry.id] = None
                left = left & ~covered
        return np.asarray(left)


def _mask(expression: str, scope: Scope, like: Array) -> Array:
    mask = np.asarray(conditions.evaluate(expression, scope), bool)
    try:
        return np.broadcast_to(mask, like.shape)
    except ValueError:
        if mask.size == like.size:  # as from a reduction with the other keepdims
            return mask.reshape(like.shape)
        raise UserError(f"{expression!r} has the shape {mask.shape}, not {like.shape}") from None
