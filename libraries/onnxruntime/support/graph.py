"""Builds ONNX graphs: `op.Add(x, y)` is the result of a node, and `model` gathers such nodes."""

import functools

import numpy as np
from onnx import helper, numpy_helper

IR_VERSION = 13


class Input:
    """A tensor that is fed to the session. A bare array, list or integer is an initialiser."""

    def __init__(self, array):
        self.array = array
        self.shape, self.ndim, self.dtype = array.shape, array.ndim, array.dtype


class Output:
    """A result of a node."""

    def __init__(self, node, place):
        self.node, self.place = node, place

    @functools.cached_property
    def array(self):
        """Only a later step of a fuzzer's program asks for this, as it does to learn a shape."""
        return evaluate([self], "unoptimised")[0]

    shape = property(lambda self: self.array.shape)
    ndim = property(lambda self: self.array.ndim)
    dtype = property(lambda self: self.array.dtype)


class Node:
    def __init__(self, opset, kind, inputs, attributes, count):
        self.opset, self.kind, self.inputs, self.attributes = opset, kind, inputs, attributes
        self.outputs = [Output(self, place) for place in range(count)]


class Opset:
    """Each attribute is an operator. An input or attribute that is None is left out."""

    def __init__(self, domain, version):
        self.domain, self.version = domain, version

    def __getattr__(self, kind):
        def add_node(*inputs, outputs=None, **attributes):
            inputs = list(inputs)
            while inputs and inputs[-1] is None:
                inputs.pop()
            node = Node(self, kind, inputs, attributes, outputs or 1)
            return node.outputs if outputs else node.outputs[0]

        return add_node


# A kernel serves only some versions of its operator. Attention has none past opset 24, and the
# samplers and MaxRoiPool have none past 21. A graph gets the latest opset among its nodes.
op, op21, op28 = Opset("", 24), Opset("", 21), Opset("", 28)
ms = Opset("com.microsoft", 1)


def const(tensor):
    """The tensor as an initialiser, which a session may pack or fold ahead of time."""
    return None if tensor is None else tensor.array


def scalar(value, dtype):
    return None if value is None else np.array(value).astype(dtype)


def onnx_type(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def model(results):
    """The serialised model whose outputs are `results`, and the arrays to feed it, by name."""
    graph, feeds, names, versions = helper.make_graph([], "case", [], []), {}, {}, {}

    def add(node):
        inputs = [name_of(one) for one in node.inputs]
        outputs = [f"{node.kind}{len(graph.node)}_{one.place}" for one in node.outputs]
        names.update(zip(node.outputs, outputs))
        domain = node.opset.domain
        versions[domain] = max(versions.get(domain, 0), node.opset.version)
        made = helper.make_node(node.kind, inputs, outputs, domain=domain, **node.attributes)
        graph.node.append(made)

    def name_of(value):
        if value is None:
            return ""
        if not isinstance(value, (Input, Output)):
            array = value if isinstance(value, np.ndarray) else np.array(value, np.int64)
            name = f"constant{len(graph.initializer)}"
            graph.initializer.append(numpy_helper.from_array(array, name))
            return name
        if value not in names and isinstance(value, Output):
            add(value.node)
        elif value not in names:
            name = names[value] = f"input{len(feeds)}"
            feeds[name] = value.array
            info = helper.make_tensor_value_info(name, onnx_type(value.dtype), value.shape)
            graph.input.append(info)
        return names[value]

    graph.output.extend([helper.make_empty_tensor_value_info(name_of(one)) for one in results])
    opsets = [helper.make_opsetid(*one) for one in {"": op.version, **versions}.items()]
    whole = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
    return whole.SerializeToString(), feeds
