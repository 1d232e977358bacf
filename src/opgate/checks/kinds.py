"""Which kind of check a case gets."""

from collections.abc import Sequence

from opgate.checks.case_data import CaseData
from opgate.checks.check import CallMode, Check, Context, Unfit
from opgate.checks.forward import ForwardCheck
from opgate.checks.gradient import GradientCheck
from opgate.checks.large import LargeCheck
from opgate.checks.packed import PackedCheck
from opgate.checks.properties import DistributionCheck, PropertyCheck
from opgate.checks.refusal import CotangentRefusalCheck, RefusalCheck, SurvivalCheck
from opgate.dtypes import Shape
from opgate.library import limits
from opgate.library.model import Binding
from opgate.oracle.accuracy import ByProperties


def check_for(
    data: CaseData, call_mode: CallMode, context: Context, before: Sequence[Check] = ()
) -> Check:
    earlier = check_for(data.earlier(), call_mode, context) if data.form == "again" else None
    if (entry := call_mode.binding.entry).domain:
        data = data.with_inputs(limits.within(data.op, entry, data.inputs))
    if entry.input_dtypes:
        data = data.with_dtypes(entry.input_dtypes)
    check = _kind(data, call_mode.binding)(data, call_mode, context, before)
    if earlier and not check.refusal:
        check.earlier, check.refusal = earlier, earlier.refusal or _unlike(earlier, check)
    return check


def _unlike(earlier: Check, check: Check) -> str | None:
    def shapes(one: Check) -> list[Shape]:
        return [*(x.shape for x in one.data.inputs), *(x.shape for x in one.request().outputs)]

    return None if shapes(earlier) == shapes(check) else Unfit("its shapes depend on its values")


def _kind(data: CaseData, binding: Binding) -> type[Check]:
    if data.large:
        return LargeCheck
    if binding.entry.storage:
        return PackedCheck
    if data.grad:
        return CotangentRefusalCheck if data.check == "refusal" else GradientCheck
    if data.check in ("refusal", "survival"):
        return RefusalCheck if data.check == "refusal" else SurvivalCheck
    if isinstance(data.op.accuracy, ByProperties):
        return DistributionCheck if data.check == "distribution" else PropertyCheck
    return ForwardCheck
