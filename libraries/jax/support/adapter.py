"""Carries cases to JAX's arrays and back, and runs them under `jit` or eagerly."""

from functools import partial

import jax
import jax.numpy as jnp  # noqa: F401 - the bindings call it
import numpy as np
from jax import lax, nn  # noqa: F401
from jax.scipy import special  # noqa: F401

# Each compiled kernel holds memory maps, of which Linux allows a process 65,530 by default.
CASES_BETWEEN_CLEARINGS = 1000


def use_gpu():
    try:
        cards = jax.devices("cuda")
    except (RuntimeError, AssertionError) as error:
        raise Unavailable(f"no GPU: JAX cannot start CUDA: {error}") from None
    if len(cards) <= gpu:
        raise Unavailable(f"no GPU: JAX finds no cuda:{gpu}")
    jax.config.update("jax_default_device", cards[gpu])
    jax.config.update("jax_default_matmul_precision", "highest")  # or float32 would be TF32
    facts["gpu"] = cards[gpu].device_kind


def set_up_device():
    jax.config.update("jax_platforms", "cpu" if gpu is None else "cuda,cpu")
    if gpu is not None:
        use_gpu()
    jax.config.update("jax_enable_x64", True)
    # Otherwise a mode would silently be the other one.
    if jax.config.jax_disable_jit:
        raise Unavailable("JAX_DISABLE_JIT is set, so nothing would be traced")
    facts["jaxlib"] = jax.lib.__version__


def pull_back(function, wanted, tensors, cotangents):
    """The gradients of the tensors at the places in `wanted`. The others are constants."""

    def differentiable(*leaves):
        given = dict(zip(wanted, leaves))
        results = function(*(given.get(place, x) for place, x in enumerate(tensors)))
        results = results if isinstance(results, (tuple, list)) else [results]
        return [y for y, cotangent in zip(results, cotangents) if cotangent is not None]

    _, backward = jax.vjp(differentiable, *(tensors[place] for place in wanted))
    return backward([one for one in cotangents if one is not None])


class Jax(Adapter):
    """Under `jit`, tensors are traced and attributes are constants, as in a user's model."""

    compiled = {}  # noqa: RUF012 - every binding has an adapter, and they share this
    cases = 0
    backward = None

    def begin(self, shapes):
        Jax.cases += 1
        if Jax.cases % CASES_BETWEEN_CLEARINGS == 0:
            self.compiled.clear()
            jax.clear_caches()

    def tensor(self, array):
        return jax.device_put(array.copy())

    def wait(self, results):
        jax.block_until_ready(results)

    def runs_programs(self):
        return True

    def call(self, function, tensors, attrs, mode):
        whole, wanted = partial(function, **attrs), None
        if self.backward:
            requests = enumerate(self.backward.requests)
            wanted = tuple(place for place, request in requests if request in ("write", "add"))
            whole, tensors = partial(pull_back, whole, wanted), (tensors, self.backward.cotangents)
        if mode == "jit":
            # By their text, since 0, 0.0 and -0.0 are equal as keys.
            whole = self.compiled.setdefault((function, repr(attrs), wanted), jax.jit(whole))
        return whole(*tensors)

    def gradients(self, forward, tensors, backward):
        """JAX returns gradients and has no buffers, so NumPy does what `add` and `null` ask."""
        self.backward = backward
        try:
            found = map(np.asarray, forward())
        finally:
            self.backward = None
        results = []
        for request, buffer in zip(backward.requests, backward.buffers):
            if request == "write":
                results.append(next(found))
            elif request == "add":
                results.append(np.asarray(buffer) + next(found))
            elif request == "null":
                results.append(buffer)
        return results
