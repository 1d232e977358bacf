"""Cases put to a binding whose tensors are quantised.

Packing an input loses digits, and that is no fault of the library's: the reference gets the values
that were really stored. An output's attributes are derived from the expected values, as a
calibration would, and its bound grows by what packing it may lose.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from opgate import dtypes
from opgate.checks.case_data import CaseData
from opgate.checks.check import CallMode, Check, Context
from opgate.checks.forward import ForwardCheck
from opgate.dtypes import FORMATS, Array, Shape
from opgate.library.conditions import Scope
from opgate.oracle.accuracy import Carried, Ulps
from opgate.oracle.error_bounds import Arithmetic, Bounded
from opgate.oracle.expectation import Piece
from opgate.oracle.problem import Problem
from opgate.spec.storage import Storage
from opgate.worker.protocol import Output, Reply, Request, View

# Scaling and shifting a value are done in floats, and may tip one that lies by a half.
_TIPPING = 2.0**-10


class _Packed(NamedTuple):
    storage: Storage
    data: Array
    shape: Shape
    attrs: Mapping[str, Any]

    @classmethod
    def of(cls, storage: Storage, values: Array) -> "_Packed":
        data, attrs = storage.pack(values.astype(np.float64))
        if attrs.keys() != storage.attributes.keys():
            raise ValueError(f"pack gives the attributes {[*attrs]}, not {[*storage.attributes]}")
        plain = {name: np.asarray(value).tolist() for name, value in attrs.items()}
        plain = {name: tuple(v) if isinstance(v, list) else v for name, v in plain.items()}
        return cls(storage, np.asarray(data, order="C"), values.shape, plain)

    def values(self, dtype: str, data: Array | None = None) -> Array:
        found = self.storage.unpack(self.data if data is None else data, self.shape, **self.attrs)
        return dtypes.convert(np.reshape(found, self.shape), dtype)


@dataclass(frozen=True)
class _FromPacked(Carried):
    """A library may scale its integers at any step, so an unpacked value is exact only to a ULP.

    In 16 bits the reference gets it rounded, and the library may or may not round it.
    """

    packed: Sequence[int]  # the places of those inputs

    def operands(self, problem: Problem, arithmetic: Arithmetic) -> list[Any]:
        found = super().operands(problem, arithmetic)
        for place, x in enumerate(found):
            if isinstance(x, Bounded):
                error = x.errors + arithmetic.working.ulp(x.value)
                if place in self.packed and FORMATS[problem.types[place]].narrow:
                    error = error + FORMATS[problem.types[place]].ulp(x.value) / 2
                found[place] = Bounded(x.value, error, arithmetic)
        return found


class PackedCheck(ForwardCheck):
    def __init__(
        self, data: CaseData, call_mode: CallMode, context: Context, before: Sequence[Check] = ()
    ) -> None:
        op, self.packed = data.op, dict[str, _Packed]()
        self._storages = {
            name: context.storages[kind] for name, kind in call_mode.binding.entry.storage.items()
        }
        named = list(zip(op.input_names(len(data.inputs)), data.inputs, strict=True))
        refusal = self._refusal({name: x for name, x in named if name in self._storages})
        if not refusal:
            self.packed = {
                n: _Packed.of(self._storages[n], x) for n, x in named if n in self._storages
            }
            inputs = [
                self.packed[n].values(dtypes.name_of(x)) if n in self.packed else x
                for n, x in named
            ]
            if isinstance(op.accuracy, Carried | Ulps if op.differentiable else Carried):
                places = [place for place, (name, _) in enumerate(named) if name in self.packed]
                op = replace(op, accuracy=_FromPacked(places))
            data = data.with_inputs(inputs, op)
        super().__init__(data, call_mode, context, before)
        self.refusal = self.refusal or refusal
        if not self.refusal and (wanted := self._wanted()):
            self.refusal = self._refusal(wanted)
            if not self.refusal:
                self.packed |= {n: _Packed.of(self._storages[n], x) for n, x in wanted.items()}

    def _refusal(self, tensors: Mapping[str, Array]) -> str | None:
        reasons = (self._storages[name].refusal(name, x) for name, x in tensors.items())
        return next(filter(None, reasons), None)

    def _wanted(self) -> dict[str, Array]:
        named = enumerate(self.names)
        return {name: self.whole(place)[0] for place, name in named if name in self._storages}

    @property
    def is_opaque(self) -> bool:
        return any(name in self._storages for name in self.names)

    @property
    def stored_inputs(self) -> dict[str, Array]:
        return {name: one.data for name, one in self.packed.items() if name in self.input_names}

    @property
    def attrs(self) -> dict[str, Any]:
        derived = {
            f"{name}_{key}": self.packed[name].attrs[key] if name in self.packed else kind()
            for name, storage in self._storages.items()
            for key, kind in storage.attributes.items()
        }
        return super().attrs | derived

    def request(self) -> Request:
        request, names = super().request(), [*self.input_names, *self.names]
        found = [self.packed.get(name) for name in names]
        inputs = [one.data if one else x for one, x in zip(found, request.inputs, strict=False)]
        outputs = [
            Output(dtypes.name_of(one.data), one.data.shape) if one else output
            for one, output in zip(found[len(inputs) :], request.outputs, strict=True)
        ]
        views = [one and View(one.shape) for one in found]
        return replace(request, inputs=inputs, outputs=outputs, views=views)

    def answer_key(self, outputs: Sequence[Array]) -> None:
        """Its bounds also depend on its storage types."""

    def decoded(self, reply: Reply) -> Reply:
        """An output that is not stored as it should be stays as it is, and fails as that."""
        outputs = list(reply.outputs)
        for place, (name, x) in enumerate(zip(self.names, reply.outputs, strict=False)):
            if (one := self.packed.get(name)) and (x.dtype, x.size) == (
                one.data.dtype,
                one.data.size,
            ):
                outputs[place] = one.values(self.dtypes[place], x.reshape(one.data.shape))
        return replace(reply, outputs=outputs, stored=reply.outputs)

    def pieces(self) -> Iterator[tuple[Piece, Scope]]:
        lost = {name: self._lost(name) for name in self.names if name in self.packed}
        for piece, scope in super().pieces():
            expected = list(piece.expected)
            for place, name in enumerate(self.names):
                if name in lost:
                    one, axis = expected[place], piece.axes[place]
                    own = (
                        lost[name]
                        if axis is None
                        else lost[name].swapaxes(0, axis)[piece.span].swapaxes(0, axis)
                    )
                    value = one.value.astype(np.float64)
                    rounding = 4 * FORMATS[one.dtype].ulp(np.abs(value) + own)
                    bound = (
                        own * (1 + _TIPPING) + rounding + (0 if one.bound is None else one.bound)
                    )
                    expected[place] = replace(
                        one, value=value, bound=np.asarray(bound), signed_zeros=False, noise=None
                    )
            yield replace(piece, expected=expected), scope

    def _lost(self, name: str) -> Array:
        one = self.packed[name]
        assert one.storage.error, "the binding was checked for it"
        return np.broadcast_to(one.storage.error(one.data, one.shape, **one.attrs), one.shape)
