import mxnet as mx


class Nd(Adapter):
    def tensor(self, array):
        return mx.nd.array(array, dtype=array.dtype)

    def array(self, tensor):
        return tensor.asnumpy()
