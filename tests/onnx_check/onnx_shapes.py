"""ONNX's operators that make, move and pick elements, as calls of the catalog."""

import numpy as np
from onnx_nodes import dtype_of, maps, only_if, run


def ints(tensor):
    return None if tensor is None else tuple(tensor.tolist())


@maps("Reshape")
def reshape(x, shape, *, allowzero):
    lengths = (x.shape[at] if n == 0 and not allowzero else n for at, n in enumerate(ints(shape)))
    return run("reshape", x, shape=tuple(lengths))


@maps("Flatten")
def flatten(x, *, axis):
    """An axis of length 1 at each end lets either part be empty."""
    at = 1 + (axis + x.ndim if axis < 0 else axis)
    tail = run("flatten_range", x[None, ..., None], start=at, stop=-1)
    return run("flatten_range", tail, start=0, stop=at - 1)


@maps("Squeeze")
def squeeze(x, axes=None):
    return run("squeeze", x, axis=ints(axes))


@maps("Unsqueeze")
def unsqueeze(x, axes):
    return run("unsqueeze", x, axes=ints(axes))


@maps("Transpose")
def transpose(x, *, perm=None):
    return run("transpose", x, axes=perm)


@maps("Expand")
def expand(x, shape):
    return run("broadcast_to", x, shape=np.broadcast_shapes(x.shape, ints(shape)))


@maps("Tile")
def tile(x, repeats):
    return run("tile", x, reps=ints(repeats))


@maps("Concat")
def concat(*xs, axis):
    return run("concatenate", *xs, axis=axis)


@maps("Split")
def split(x, lengths=None, *, axis, num_outputs=None):
    """Ours have three outputs, so a split in two has an empty third."""
    if lengths is not None:
        return run("split_at", x, at=tuple(np.cumsum(lengths)[:2].tolist()), axis=axis)
    only_if(num_outputs == 3, "`split` makes three equal parts")
    return run("split" if x.shape[axis] % 3 == 0 else "array_split", x, axis=axis)


@maps("Slice")
def slice_(x, starts, ends, axes=None, steps=None):
    axes = ints(axes) or range(len(starts))
    front = range(len(axes))
    bounds = {"begin": ints(starts), "end": ints(ends), "step": ints(steps)}
    return np.moveaxis(run("slice", np.moveaxis(x, axes, front), **bounds), front, axes)


@maps("Pad")
def pad(x, pads, value=None, axes=None, *, mode):
    only_if(pads.min() >= 0, "`pad` does not crop")
    width = np.zeros((x.ndim, 2), int)
    width[slice(None) if axes is None else axes] = pads.reshape(2, -1).T
    value = 0 if value is None else value.item()
    return run("pad", x, width=tuple(map(ints, width)), fill=mode, value=value)


@maps("DepthToSpace", name="depth_to_space")
@maps("SpaceToDepth", name="space_to_depth")
def blocks(x, *, blocksize, mode="DCR", name):
    only_if(mode == "DCR", "the place in a block is the slow part of the channel here")
    return run(name, x, block=blocksize)


@maps("ReverseSequence")
def reverse_sequence(x, lengths, *, time_axis, batch_axis):
    only_if(lengths.all(), "a sequence here has at least one step")
    return run("sequence_reverse", x, lengths, axis=time_axis)


@maps("Shape")
def shape(x, *, start, end=None):
    return run("shape_of", x)[start:end]


@maps("Size")
def size(x):
    return run("size_of", x).reshape(())


@maps("Gather")
def gather(x, indices, *, axis):
    return run("take", x, indices, axis=axis)


@maps("GatherND")
def gather_nd(x, indices, *, batch_dims):
    """Each item of a batch is gathered by itself."""
    if batch_dims:
        items = zip(x, indices, strict=True)
        return np.stack([gather_nd(*item, batch_dims=batch_dims - 1) for item in items])
    return run("gather_nd", x, indices, index_axis=-1)


def _from_the_start(indices, lengths):
    """ONNX may count an index from the end."""
    return np.where(indices < 0, indices + lengths, indices).astype(indices.dtype)


@maps("GatherElements")
def gather_elements(x, indices, *, axis):
    return run("take_along_axis", x, _from_the_start(indices, x.shape[axis]), axis=axis)


def _scatter(reduction):
    return {"none": "put_along_axis", "mul": "scatter_prod"}.get(reduction, f"scatter_{reduction}")


@maps("Scatter", "ScatterElements")
def scatter_elements(x, indices, values, *, axis, reduction="none"):
    return run(_scatter(reduction), x, _from_the_start(indices, x.shape[axis]), values, axis=axis)


@maps("ScatterND")
def scatter_nd(x, indices, values, *, reduction):
    """The axes that the coordinates name are taken as one."""
    named = x.shape[: indices.shape[-1]]
    rows = np.ravel_multi_index(indices.reshape(-1, len(named)).T, named, "wrap")[:, None]
    table, values = x.reshape(np.prod(named), -1), values.reshape(len(rows), -1)
    return run(_scatter(reduction), table, rows, values, axis=0, broadcast=True).reshape(x.shape)


@maps("Trilu")
def trilu(x, k=None, *, upper):
    return run("triu" if upper else "tril", x, k=0 if k is None else k.item())


@maps("Compress")
def compress(x, condition, *, axis=None):
    return run("take", x, run("nonzero", condition).ravel(), axis=axis)


@maps("NonZero")
def nonzero(x):
    return run("nonzero", x).T


@maps("OneHot")
def one_hot(indices, depth, values, *, axis):
    only_if(indices.min() >= 0, "a negative index is all off here, as in TensorFlow")
    off, on = map(float, values)
    settings = {"depth": int(depth), "axis": axis, "on_value": on, "off_value": off}
    return run("one_hot", indices, T=values.dtype.name, **settings)


@maps("ConstantOfShape")
def constant_of_shape(shape, *, value):
    return run("full", T=value.dtype.name, shape=ints(shape), value=value.item())


@maps("EyeLike")
def eye_like(x, *, k, dtype=None):
    name = dtype_of(dtype) if dtype else x.dtype.name
    return run("eye", T=name, rows=len(x), columns=x.shape[1], k=k)


@maps("Range")
def range_(start, stop, step):
    return run("arange", T=start.dtype.name, start=float(start), stop=float(stop), step=float(step))


@maps("HammingWindow")
def hamming_window(length, *, periodic, alpha=25 / 46, beta=21 / 46):
    only_if(np.allclose([alpha, beta], [0.54, 0.46]), "`hamming` has NumPy's 0.54 and 0.46")
    return window(length, periodic=periodic, name="hamming")


@maps("BlackmanWindow", name="blackman")
@maps("HannWindow", name="hanning")
def window(length, *, periodic, name):
    """A periodic window is a symmetric one, without its last point."""
    return run(name, T="float32", length=int(length) + periodic)[:length]
