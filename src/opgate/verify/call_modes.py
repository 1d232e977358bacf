"""Which of an operator's bindings, in which of their modes, each case is put to."""

import zlib
from collections.abc import Iterable, Sequence

from opgate.cases import compiled
from opgate.cases.matrix import for_further_modes
from opgate.checks.check import CallMode
from opgate.library.model import Binding, KnownIssue
from opgate.spec.case import Case
from opgate.spec.operator import Operator


class CallModes(list[CallMode]):
    def __init__(self, op: Operator, bindings: Iterable[Binding]) -> None:
        super().__init__(CallMode(one, mode) for one in bindings for mode in one.entry.modes)
        self._op = op
        self._in_every_mode: set[str] | None = None
        self._dynamic: dict[str, set[str]] = {}  # by compiled call, the cases with dynamic shapes
        self._by_turns = False

    @property
    def first_modes(self) -> list[CallMode]:
        return [one for one in self if one.mode == one.binding.entry.modes[0]]

    def thin(self, cases: Sequence[Case]) -> None:
        """Run only a covering share of these cases in each binding's further modes.

        A call that is compiled runs each case in one mode only.
        """
        if any(one.mode in compiled.MODES for one in self):
            for one in self.first_modes:
                bound = [case for case in cases if _taking([one], case)]
                self._dynamic[one.binding.name] = compiled.dynamic_ids(bound)
        elif len(self) > len(self.first_modes):
            bound = [case for case in cases if _taking(self, case)]
            self._in_every_mode = {case.id for case in for_further_modes(bound)}

    def take_turns(self) -> None:
        """Compile each case in one mode. Its dtypes and data choose, so shrinking keeps that."""
        self._by_turns = any(one.mode in compiled.MODES for one in self)

    def _mode(self, call_mode: CallMode, case: Case) -> str:
        if self._by_turns:
            return compiled.MODES[zlib.crc32(repr((case.dtypes, case.data)).encode()) >> 8 & 1]
        return compiled.MODES[case.id in self._dynamic[call_mode.binding.name]]

    def of(self, item: Case | KnownIssue) -> list[CallMode]:
        if isinstance(item, KnownIssue):
            concerned = [one for one in self if item.concerns(*one.key)]
            twice = {one.binding.name for one in concerned if one.mode == compiled.STATIC}
            spared = {(name, compiled.DYNAMIC) for name in twice if self._dynamic}
            return [one for one in concerned if one.key not in spared]
        if self._dynamic or self._by_turns:
            return [one for one in _taking(self, item) if one.mode == self._mode(one, item)]
        every_mode = self._in_every_mode is None or item.id in self._in_every_mode
        return _taking(
            self if every_mode and item.id not in self._op.large else self.first_modes, item
        )


def _taking(call_modes: Iterable[CallMode], case: Case) -> list[CallMode]:
    asked = case.dtypes, case.grad, case.view, case.form
    return [one for one in call_modes if one.binding.takes(*asked)]
