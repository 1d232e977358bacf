"""Adapters for the layers that keep a state, or answer by raising."""


class LossWithState(Nd):
    """The second input is a running average, which the backward pass updates in place."""

    def call(self, function, tensors, attrs, mode):
        x, state, *rest = tensors
        with mxnet.autograd.pause():
            state = state.copy()
        return super().call(function, [x, state, *rest], attrs, mode)


class LossConstraint(Np):
    """A violated constraint must raise its message, and that counts as the answer False."""

    message = "the constraint is violated"

    def call(self, function, tensors, attrs, mode):
        try:
            answer = self.array(super().call(function, tensors, attrs, mode))
        except (ValueError, mxnet.MXNetError) as error:
            if self.message not in str(error):
                raise
            return onp.array(False)
        if not answer.all():
            raise AssertionError("it returned False, and raised nothing")
        return answer
