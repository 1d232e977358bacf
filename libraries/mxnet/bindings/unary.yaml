format: 1
operators:
  negative, sqrt, reciprocal, exp, log:
    - {use: nd, call: "mx.nd.{{ op }}({{ x }})"}
    - {use: np, call: "mx.np.{{ op }}({{ x }})"}
