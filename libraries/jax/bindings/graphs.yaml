# Small programs, which `jit` fuses and rewrites. JAX's arrays cannot be written to.
format: 1

presets:
  graph:
    name: graph
    rejects: []
    steps:
      exp: jnp.exp({0})
      tanh: jnp.tanh({0})
      sin: jnp.sin({0})
      cos: jnp.cos({0})
      erf: special.erf({0})
      sigmoid: nn.sigmoid({0})
      relu: jnp.maximum({0}, 0)
      log: jnp.log({0})
      sqrt: jnp.sqrt({0})
      rsqrt: lax.rsqrt({0})
      maximum: jnp.maximum({0}, {1})
      minimum: jnp.minimum({0}, {1})
      atan2: jnp.arctan2({0}, {1})
      select: jnp.where({0} > 0, {1}, {2})
      full_like: jnp.full_like({0}, {1})
      widen: "{0}.astype('int64')"
      sum: jnp.sum({0}, {1}, 'int64' if {0}.dtype.kind in 'iu' else None, keepdims={2})
      mean: jnp.mean({0}, {1}, keepdims={2})
      max: jnp.max({0}, {1}, keepdims={2})
      min: jnp.min({0}, {1}, keepdims={2})
      cumsum: jnp.cumsum({0}, {1}, 'int64' if {0}.dtype.kind in 'iu' else None)
      softmax: nn.softmax({0}, {1})
      expand: jnp.broadcast_to({0}, {1}.shape)
      copy: jnp.copy({0})
      flip: jnp.flip({0}, {1})
      roll: jnp.roll({0}, {1}, {2})
      concat: jnp.concatenate([{0}, {1}], {2})
      pad: jnp.pad({0}, [(0, 0)] * ({0}.ndim - 1) + [({1}, {2})])
      take_rows: "{0}[jnp.roll(jnp.arange(len({0})), {1})]"

operators:
  graph_of_floats: {use: "graph, single, flushing", modes: [jit]}
  graph_of_constants: {use: "graph, flushing", dtypes: [float32, float64], modes: [jit]}
  graph_of_integers, graph_of_wraps: {use: graph, dtypes: [uint8, int32], modes: [jit]}
