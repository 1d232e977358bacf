"""What the activations need beyond a call: a layer's parameter, and the mode of training."""


def activation_prelu_layer(x, slope):
    """Gluon's PReLU with `slope` in place of its parameter, so that the slope gets a gradient."""
    layer = mxnet.gluon.nn.PReLU()
    if not MXNET_2:
        return layer.hybrid_forward(mxnet.nd if is_tensor(x) else mxnet.sym, x, slope)
    vars(layer)["alpha"] = types.SimpleNamespace(data=lambda device: slope)
    return layer.forward(x)


class ActivationNdTraining(Nd):
    def call(self, function, tensors, attrs, mode):
        with mxnet.autograd.train_mode():
            return super().call(function, tensors, attrs, mode)


class ActivationNpTraining(ActivationNdTraining, Np):
    pass
