"""Optimizer updates, which write their state into their inputs."""


def update_target(*weights):
    """The `out` argument, in the modes that overwrite the weights as training does."""
    if not NdUpdate.overwriting:
        return {}
    return {"out": list(weights) if len(weights) > 1 else weights[0]}


def update_rates(*tuples):
    """Each tuple as an array, for the updates that take their settings preloaded."""
    return [mx.nd.concat(*(mx.nd.full((1,), x) for x in values), dim=0) for values in tuples]


class NdUpdate(Nd):
    """Adds the modes `overwriting` and `row_sparse`, which also has a sparse gradient."""

    overwriting = False

    def call(self, function, tensors, attrs, mode):
        NdUpdate.overwriting = mode in ("overwriting", "row_sparse")
        if NdUpdate.overwriting:
            # On copies, so that the other modes can still be held to leaving the weights alone.
            tensors = [self.tensor(self.array(x)) for x in tensors]
        if mode == "row_sparse":
            tensors[1] = tensors[1].tostype("row_sparse")
        return super().call(function, tensors, attrs, mode)
