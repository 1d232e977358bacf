# Small programs, which a compiled target fuses and rewrites.
format: 1

presets:
  graph:
    name: graph
    views: [offset, strided, transposed]
    gradient_views: false
    forms: [again]
    rejects: []
    steps:
      exp: torch.exp({0})
      tanh: torch.tanh({0})
      sin: torch.sin({0})
      cos: torch.cos({0})
      erf: torch.erf({0})
      sigmoid: torch.sigmoid({0})
      relu: torch.relu({0})
      log: torch.log({0})
      sqrt: torch.sqrt({0})
      rsqrt: torch.rsqrt({0})
      maximum: torch.maximum({0}, {1})
      minimum: torch.minimum({0}, {1})
      atan2: torch.atan2({0}, {1})
      select: torch.where({0} > 0, {1}, {2})
      full_like: torch.full_like({0}, {1})
      widen: "{0}.long()"
      sum: torch.sum({0}, {1}, {2})
      mean: torch.mean({0}, {1}, {2})
      max: torch.amax({0}, {1}, {2})
      min: torch.amin({0}, {1}, {2})
      cumsum: torch.cumsum({0}, {1})
      softmax: torch.softmax({0}, {1})
      expand: "{0}.expand_as({1})"
      copy: "{0}.clone()"
      flip: torch.flip({0}, [{1}])
      roll: torch.roll({0}, {1}, {2})
      concat: torch.cat([{0}, {1}], {2})
      pad: F.pad({0}, ({1}, {2}))
      take_rows: "{0}[torch.arange(len({0})).roll({1})]"
      put_rows: "{0}[torch.arange(len({0})).roll({2})] = {1}"

operators:
  graph_of_floats, graph_with_writes, graph_of_constants: {use: "graph, composite"}
  graph_in_place: {use: "graph, composite", in_place: {other: x}, views: []}
  graph_of_integers, graph_of_wraps: {use: graph}
