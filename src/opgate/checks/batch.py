"""Passing many small elementwise cases at once, since NumPy's cost is then mostly per call.

Their inputs are joined into one long case, which goes through the reference and the comparison
once. That can only pass an answer. Any other is then judged by itself.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from opgate.checks import compare, resolution
from opgate.checks.check import Answer, Check
from opgate.checks.forward import ForwardCheck
from opgate.dtypes import Array
from opgate.errors import UserError
from opgate.oracle.cache import Passed
from opgate.oracle.expectation import Expectation
from opgate.results.grouping import group
from opgate.worker.protocol import Reply

_FEWEST = 3


def suits(check: Check) -> bool:
    if type(check) is not ForwardCheck or not check.forward.is_joinable:
        return False
    plain = check.dtypes == check.forward.problem.outputs
    return plain and not (check.alone or check.before or check.data.form)


def accept(answered: Sequence[tuple[Check, Answer]]) -> None:
    """Tell each check's cache of the answers that are plainly right."""
    new: dict[bytes, tuple[ForwardCheck, Array]] = {}
    for check, answer in answered:
        assert isinstance(check, ForwardCheck)
        if isinstance(answer, Reply) and check.fits(answer):
            with suppress(UserError):  # of a condition, which the case's own judging will report
                key = check.answer_key(answer.outputs)
                if key and not check.data.cache.recalled(key):
                    new[key] = check, answer.outputs[0]
    for keys in group(new, lambda key: (new[key][0].forward.kind, *new[key][0].dtypes)).values():
        if len(keys) >= _FEWEST:
            checks, outputs = zip(*map(new.__getitem__, keys), strict=True)
            with suppress(Exception):  # each case meets the error again, and gets it as its own
                found = list(judged([one.forward for one in checks], outputs))
                for key, check, passed in zip(keys, checks, found, strict=True):
                    if passed:
                        check.data.cache.accept(key, passed)


def judged(cases: Sequence[Expectation], outputs: Sequence[Array]) -> Iterator[Passed | None]:
    def joined(tensors: Sequence[Array]) -> Array:
        pairs = zip(tensors, (one.shapes[0] for one in cases), strict=True)
        whole = [x if x.shape == shape else np.broadcast_to(x, shape) for x, shape in pairs]
        return np.concatenate(whole, axis=None)

    inputs = list(map(joined, zip(*(one.problem.inputs for one in cases), strict=True)))
    (expected,) = cases[0].accuracy.expect(replace(cases[0].problem, inputs=inputs))
    got = np.concatenate(outputs, axis=None)
    starts = np.cumsum([0, *(x.size for x in outputs[:-1])])
    ratios = compare.ratios_of_each(expected, got, starts)
    for ratio, finest in zip(ratios, resolution.of_each(expected, starts), strict=True):
        if ratio is None or (finest or 0) > resolution.BLUNT:
            yield None
        else:
            yield Passed(compare.recorded(ratio), resolution.of_case([("", finest)]))
