"""The installed MXNet's own list of operators, for the report's coverage section."""


def inventory():
    """Each operator's names. Aliases in `mx.nd` share one registered operator."""
    import collections
    import ctypes
    import types

    legacy = collections.defaultdict(list)
    for name in mxnet.nd.op.__all__:
        handle = ctypes.c_void_p()
        mxnet.base._LIB.NNGetOpHandle(name.encode(), ctypes.byref(handle))
        if handle.value and not name.startswith("_"):
            legacy[handle.value].append(f"mx.nd.{name}")
    found = list(legacy.values())

    modules = {"np": mxnet.np, "np.linalg": mxnet.np.linalg, "np.random": mxnet.np.random}
    for prefix, module in {**modules, "npx": mxnet.npx, "npx.random": mxnet.npx.random}.items():
        for name, value in sorted(vars(module).items()):
            # The rest hand the work to NumPy itself, or manage contexts.
            origin = value.__module__ if isinstance(value, types.FunctionType) else ""
            own = origin.startswith(("mxnet.numpy", "mxnet.ndarray.numpy"))
            if own and "fallback" not in origin and not name.startswith("_"):
                found.append([f"mx.{prefix}.{name}"])
    return found
