"""Runs one of ONNX's node tests against the catalog's references.

A mapping is a function with an ONNX operator's inputs and attributes. It renames and rearranges
them, leaves all the arithmetic to `run`, and returns ONNX's outputs. It gives None for an output
that the catalog lacks. An attribute that it has no parameter for is an error.
"""

import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import onnx
from harness import catalog
from onnx.backend.test.loader import load_model_tests

from opgate import dtypes
from opgate.dtypes import ALL, FLOATS

MAPPINGS: dict[str, Callable] = {}
_ran: list[str] = []


class LeftOut(Exception):
    """Says why a node test has no counterpart in the catalog."""


def only_if(condition, reason):
    if not condition:
        raise LeftOut(reason)


def maps(*op_types, **bound):
    """Registers a mapping. `bound` fixes some of its keywords, for one that serves several."""

    def register(mapping):
        for op_type in op_types:
            MAPPINGS[op_type] = partial(mapping, **bound)
        return mapping

    return register


def dtype_of(code):
    return onnx.helper.tensor_dtype_to_np_dtype(code).name


def run(name, *inputs, T=None, U=None, **attrs):
    """What the judge would expect of a library, rounded to the outputs' dtypes.

    T and U are read from the inputs, and need giving only where no input has them.
    """
    op, inputs = catalog.operator(name), [np.asarray(x) for x in inputs if x is not None]
    roles = op.input_dtypes(("T", "U"), len(inputs))
    found = {role: x.dtype.name for role, x in zip(roles, inputs, strict=True)}
    variables = [
        given or found.get(role, valid[0])
        for role, given, valid in zip("TU", (T, U), op.variables, strict=False)
    ]
    for dtype, valid in zip(variables, op.variables, strict=True):
        only_if(dtype in ALL, f"opgate has no {dtype}")
        only_if(dtype in valid, f"`{name}` is not defined on {dtype}")
    op.check_call(variables, attrs)
    assert [x.dtype.name for x in inputs] == op.input_dtypes(variables, len(inputs))
    assert not (reason := op.why_impossible([x.shape for x in inputs], attrs)), reason
    _ran.append(name)
    with np.errstate(all="ignore"):
        expected = op.accuracy.expect(op.problem(variables, inputs, attrs))
        outputs = [dtypes.convert(one.value, one.dtype) for one in expected]
    return outputs if len(outputs) > 1 else outputs[0]


def unpacked(storage, data, shape):
    _ran.append(storage)
    return catalog.storage(storage).unpack(data, shape).reshape(shape)


def _array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def _value(attribute):
    value = _array(onnx.helper.get_attribute_value(attribute))
    if isinstance(value, list):
        return tuple(value)
    return value.decode() if isinstance(value, bytes) else value


def _placed(names, values):
    """One for each of a node's inputs or outputs, with None for those that it leaves out."""
    values = iter(values)
    return [_array(next(values)) if name else None for name in names]


@dataclass(frozen=True)
class NodeTest:
    name: str
    op_type: str
    case: object  # ONNX's own TestCase

    def check(self) -> set[str]:
        """The catalog's operators that agreed. Raises LeftOut, or AssertionError."""
        (node,), ((inputs, outputs),) = self.case.model.graph.node, self.case.data_sets
        inputs, wanted = _placed(node.input, inputs), _placed(node.output, outputs)
        tensors = (isinstance(x, np.ndarray | np.generic | None) for x in (*inputs, *wanted))
        only_if(all(tensors), "opgate has no sequences or optional values")
        mapping = MAPPINGS[self.op_type]
        _ran.clear()
        found = mapping(*inputs, **self._attributes(node, inspect.signature(mapping).parameters))
        found = found if isinstance(found, list | tuple) else [found]
        assert len(found) >= len(wanted), "the mapping gives too few outputs"
        pairs = [
            (np.asarray(ours), np.asarray(theirs))
            for ours, theirs in zip(found, wanted, strict=False)
            if ours is not None and theirs is not None
        ]
        assert pairs and _ran, "the mapping checks nothing"
        for ours, theirs in pairs:
            self._compare(ours, theirs)
        return set(_ran)

    def _attributes(self, node, parameters):
        """The node's own, and ONNX's defaults for those that the mapping names."""
        version = {one.domain: one.version for one in self.case.model.opset_import}[node.domain]
        known = onnx.defs.get_schema(node.op_type, version, node.domain).attributes
        defaults = {
            name: _value(one.default_value)
            for name, one in known.items()
            if name in parameters and one.default_value.type
        }
        return defaults | {one.name: _value(one) for one in node.attribute}

    def _compare(self, ours, theirs):
        """To the tolerance that ONNX holds its own backends to."""
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if ours.dtype.name not in FLOATS:
            np.testing.assert_array_equal(ours, theirs)
            return
        rtol = max(self.case.rtol, 2**-6 if ours.dtype.name == "bfloat16" else 0)
        np.testing.assert_allclose(ours.astype(float), theirs.astype(float), rtol, self.case.atol)


@cache
def node_tests() -> dict[str, NodeTest]:
    """All but those that spell out an operator as a graph of others, with the same data."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        cases = load_model_tests(kind="node")
    return {
        one.name: NodeTest(one.name, one.model.graph.node[0].op_type, one)
        for one in cases
        if "_expanded" not in one.name
    }
