# Operators that make, rearrange, repeat, join and split.
format: 1

defaults: {use: single}

operators:
  zeros, ones: jnp.{{ op }}(shape, "{{ T }}")
  full: jnp.full(shape, value, "{{ T }}")
  zeros_like, ones_like: jnp.{{ op }}({{ x }})
  identity_matrix: jnp.identity(n, "{{ T }}")
  arange: jnp.arange(start, stop, step, "{{ T }}")
  linspace: jnp.linspace(start, stop, num, endpoint, dtype="{{ T }}")

  reshape: jnp.reshape({{ x }}, shape)
  ravel, atleast_2d, flipud, fliplr: jnp.{{ op }}({{ x }})
  expand_dims, squeeze, flip: jnp.{{ op }}({{ x }}, axis)
  transpose: jnp.transpose({{ x }}, axes)
  moveaxis: jnp.moveaxis({{ x }}, source, destination)
  broadcast_to: jnp.broadcast_to({{ x }}, shape)
  roll: jnp.roll({{ x }}, shift, axis)
  tile: jnp.tile({{ x }}, reps)
  repeat: jnp.repeat({{ x }}, repeats, axis)
  pad:
    name: jnp.pad
    call: |
      jnp.pad({{ x }}, width, fill, **({"constant_values": value} if fill == "constant" else {}))
  diag: jnp.diag({{ x }}, k)
  tril, triu:
    call: jnp.{{ op }}({{ x }}, k)
    unsupported: {when: x.ndim < 2, reason: It refuses a vector ("must be at least 2D").}

  concatenate, stack: jnp.{{ op }}(xs, axis)
  split: jnp.split({{ x }}, 3, axis)
