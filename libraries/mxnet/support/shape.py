"""What the bindings of the shape family share."""

_SHAPE_CODES = {
    "nd": {"keep": 0, "infer": -1, "rest": -2, "merge": -3, "split": -4},
    "npx": {"infer": -1, "keep": -2, "drop": -3, "rest": -4, "merge": -5, "split": -6},
}


def shape_codes(namespace, steps, from_right):
    """The steps of `regroup`, as the special sizes of `mx.nd.Reshape` or `mx.npx.reshape`."""
    codes, found = _SHAPE_CODES[namespace], []
    for step in steps:
        if isinstance(step, tuple):
            sizes = [codes.get(size, size) for size in step]
            found += [*sizes, codes["split"]] if from_right else [codes["split"], *sizes]
        else:
            found.append(codes.get(step, step))
    return tuple(found)


def shape_index(at):
    return at if isinstance(at, int) else slice(*at)


def shape_source(x, source):
    return {"tensor": x, "numpy": x.asnumpy(), "list": x.asnumpy().tolist()}[source]


def shape_sparse_parts(x):
    """The arrays of a sparse form. Only NumPy's shape semantics can read empty ones."""
    with mxnet.util.np_shape(True):
        parts = [x.data, x.indices, *([x.indptr] if x.stype == "csr" else [])]
        return [part.asnumpy() for part in parts]


class ShapeSwap(mxnet.operator.CustomOp):
    """Swaps two axes in NumPy, so that what is checked is how `Custom` carries the data."""

    def __init__(self, axes):
        self.axes = axes

    def swap(self, target, request, source):
        swapped = source.asnumpy().swapaxes(*self.axes).copy()
        result = mxnet.nd.array(swapped, target.context, swapped.dtype)
        # MXNet 2 hands a custom operator NumPy-compatible arrays.
        self.assign(target.as_nd_ndarray(), request, result)

    def forward(self, is_train, req, in_data, out_data, aux):
        self.swap(out_data[0], req[0], in_data[0])

    def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
        self.swap(in_grad[0], req[0], out_grad[0])


@mxnet.operator.register("opgate_swapaxes")
class ShapeSwapProperties(mxnet.operator.CustomOpProp):
    def __init__(self, axis1, axis2):
        super().__init__(need_top_grad=True)
        self.axes = int(axis1), int(axis2)

    def infer_shape(self, in_shape):
        return in_shape, [onp.empty(in_shape[0], bool).swapaxes(*self.axes).shape], []

    def create_operator(self, ctx, in_shapes, in_dtypes):
        return ShapeSwap(self.axes)
