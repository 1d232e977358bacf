"""Adapters and argument builders for the network layers."""


def nn_given(*tensors):
    return [x for x in tensors if x is not None]


def nn_sliding(**settings):
    """Settings that the catalog leaves at None are left to MXNet's defaults."""
    return {name: value for name, value in settings.items() if value is not None}


def nn_filters(w, bias, count, groups):
    return {
        "kernel": dims(w)[2:],
        "num_filter": count,
        "num_group": groups,
        "no_bias": bias is None,
    }


def nn_pooling(x, kernel, stride, pad, rounding, channels_last):
    layout = "N" + "DHW"[5 - len(dims(x)) :] + "C" if channels_last else None
    convention = {"floor": "valid", "ceil": "full", "same": "same"}[rounding]
    return {
        "global_pool": kernel is None,
        "pooling_convention": convention,
        **nn_sliding(kernel=kernel, stride=stride, pad=pad, layout=layout),
    }


def nn_recurrence(cell, h, c, bidirectional):
    (count, _, out), width = dims(h), dims(h if c is None else c)[2]
    return {
        "mode": cell if cell in ("gru", "lstm") else f"rnn_{cell}",
        "state_size": width,
        "num_layers": count // (1 + bidirectional),
        "bidirectional": bidirectional,
        **nn_sliding(projection_size=None if out == width else out),
    }


class NnBatchNorm:
    """Runs in the case's own mode, on copies of the inputs that MXNet says it overwrites."""

    def call(self, function, tensors, attrs, mode):
        x, gamma, beta, *moving = tensors
        self.training = attrs["training"]
        if self.training and not attrs["frozen"]:
            moving = [one.copy() for one in moving]
        gamma = gamma if attrs["scaled"] else gamma * 1
        with mxnet.autograd.train_mode() if self.training else mxnet.autograd.predict_mode():
            return super().call(function, [x, gamma, beta, *moving], attrs, mode)


class NnTrainingStep:
    """A forward and a backward pass, since some kernels move the statistics only in the latter."""

    def call(self, function, tensors, attrs, mode):
        x, *moving = tensors
        x.attach_grad()
        with mxnet.autograd.record():
            y, *statistics = super().call(function, tensors, attrs, mode)
        statistics = [one.copy() for one in statistics]
        y.backward()
        return [*statistics, *moving]


class NnNdBatchNorm(NnBatchNorm, Nd):
    pass


class NnNpBatchNorm(NnBatchNorm, Np):
    pass


class NnNdTrainingStep(NnTrainingStep, Nd):
    pass


class NnNpTrainingStep(NnTrainingStep, Np):
    pass
