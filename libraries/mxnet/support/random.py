"""Adapters for samplers. Seeding is no part of a graph, so it happens here and not in a binding."""


def random_size(size, *parameters):
    """The `size` of mx.np.random, which includes the parameters' own shape."""
    shapes = [() if isinstance(x, (int, float)) else dims(x) for x in parameters]
    return size + onp.broadcast_shapes(*shapes) if size else None


class _Sampler:
    """Makes the four calls that the catalog asks of a sampler."""

    def call(self, function, tensors, attrs, mode):
        seed, tensors = tensors[0], list(tensors)
        if place := {"first": 1, "second": 2}.get(attrs.get("numbers")):
            tensors[place] = tensors[place].asnumpy().item()

        def sample():
            samples = [self.once(function, tensors, attrs, mode) for _ in range(calls)]
            return samples[0] if calls == 1 else onp.stack(samples)

        calls, results = attrs.get("calls", 1), []
        for start in (seed, None, seed, seed + 1):
            if start is not None:
                (mxnet.npx.random if self.numpy_arrays else mxnet.random).seed(start)
            results.append(sample())
        return results

    def once(self, function, tensors, attrs, mode):
        result = super().call(function, tensors, attrs, mode)
        return self.array(result[0] if isinstance(result, list) else result)


class RandomNd(_Sampler, Nd):
    pass


class RandomNp(_Sampler, Np):
    pass


class RandomNdSizeLast(RandomNd):
    """The sample_* operators put the axes of `shape` after those of the parameters."""

    def once(self, function, tensors, attrs, mode):
        count = len(attrs["size"])
        samples = super().once(function, tensors, attrs, mode)
        return onp.moveaxis(samples, range(-count, 0), range(count))


class RandomNpInPlace(RandomNp):
    def once(self, function, tensors, attrs, mode):
        return super().once(function, [tensors[0], tensors[1].copy()], attrs, mode)


class _Dropout:
    def once(self, function, tensors, attrs, mode):
        with mxnet.autograd.pause(train_mode=not attrs["always"]):
            return super().once(function, tensors, attrs, mode)


class RandomNdDropout(_Dropout, RandomNd):
    pass


class RandomNpDropout(_Dropout, RandomNp):
    pass


class RandomNdInference(Nd):
    training = False


class RandomNpInference(Np):
    training = False


class _SampleGradient:
    """Returns the results, and then the gradients that the last of them gives the parameters."""

    def call(self, function, tensors, attrs, mode):
        seed, cotangent, *parameters = tensors
        buffers = [self.tensor(onp.full(x.shape, 0.5, x.dtype)) for x in parameters]
        mxnet.autograd.mark_variables(parameters, buffers, attrs["request"])
        mxnet.random.seed(seed)
        with mxnet.autograd.record():
            results = super().call(function, tensors, attrs, mode)
        results = list(results) if isinstance(results, (tuple, list)) else [results]
        mxnet.autograd.backward(results[-1:], [self.like(results[-1], cotangent)])
        mxnet.nd.waitall()
        return results + buffers


class RandomNdGradient(_SampleGradient, Nd):
    pass


class RandomNpGradient(_SampleGradient, Np):
    pass
