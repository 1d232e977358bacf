# What Inductor gets wrong in programs of several operators.
format: 1

anchors:
  - &inductor facts.get("compile") == "inductor"

issues:
  - id: compiled-extreme-has-no-gradient-after-a-fused-step
    calls: graph
    ops: graph_of_floats, graph_with_writes
    target: *inductor
    kind: nonfinite
    when: '"=max(" in source or "=min(" in source'
    where: isnan(got)
    reason: >-
      The backward pass of `amax` and `amin` looks for the elements that equal the result. It computes them anew, and
      rounds them in another way, so it finds none and divides by 0.
    witness:
      dtype: float16
      inputs: {x: [[1.1], [2.2], [-0.7]], y: [[1], [1], [1]]}
      attrs: source="a=sin(x);b=abs(a);c=add(b,0.5);d=log(c);e=min(d,0,True);e,e"
      grad: write

  - id: compiled-indexed-write-reads-what-it-has-written
    calls: graph
    ops: graph_with_writes, graph_in_place
    target: *inductor
    kind: value, nonfinite
    checks: gradient
    when: >-
      "=copy(" in source and any(step.startswith("put_rows(") and step.endswith(",1)") for step in source.split(";"))
    arbitrary: Which rows are read after they were written depends on the order of the loop.
    reason: In `b = a.clone(); a[i] = b`, it drops the copy and writes in place. So one row fills all the others.
    witness:
      dtype: float32
      inputs: {x: [[0, 0], [1, 1], [2, 2]], y: [0]}
      shapes: {y: 3x2}
      attrs: source="a=add(x,1.0);b=copy(a);put_rows(a,b,1);a,x"

  - id: compiled-write-after-an-indexed-write-reads-what-it-has-written
    calls: graph
    ops: graph_in_place
    target: *inductor
    kind: value, nonfinite
    when: >-
      any(f"={moved}(x," in later and any(f";{write}(x," in later.partition(f"={moved}(x,")[2]
      for write in ("add_to", "multiply_by", "assign", "put_rows"))
      for later in [source.partition("put_rows(x,")[2]] for moved in ("flip", "roll", "take_rows"))
    arbitrary: Which elements are read after they were written depends on the order of the loop.
    reason: >-
      After `x[i] = y` on an input, `x += x.flip(0)` is made one loop over x itself. So the later rows are computed from
      rows that it has already changed.
    witness:
      dtype: float32
      inputs: {x: [0], y: [[1, 1], [10, 10], [100, 100]]}
      shapes: {x: 3x2}
      attrs: source="put_rows(x,y,1);a=flip(x,0);add_to(x,a);b=add(x,y);b,x"

  - id: compiled-erf-loses-small-inputs-in-a-graph
    cause: compiled-erf-loses-small-inputs
    minor: true
    calls: graph
    ops: graph_of_floats, graph_with_writes, graph_in_place, graph_of_constants
    target: facts.get("compile") == "inductor" and facts.get("cpu_kernels") in ("AVX2", "AVX512")
    kind: value
    checks: gradient
    when: dtype == "float32" and "=erf(" in source
    where: abs(got - want) < bound + 3 * 4e-7
    reason: The vector loop's erf is off by up to 4e-7, and a later step may multiply that by an input.
    witness: {dtype: float32, inputs: {x: [1.0e-10]}, shapes: {x: 2x64, y: 2x64}, attrs: 'source="a=erf(x);a,x"'}

  - id: compiled-uint8-does-not-wrap-after-abs
    calls: graph
    ops: graph_of_wraps, graph_of_integers
    target: *inductor
    kind: value
    when: dtype == "uint8" and "=abs(" in source
    where: (got - want) % 256 == 0
    reason: >-
      In scalar code, `abs` of a uint8 is a C `int`, and so are the steps after it. A value that should wrap is then
      widened as it is: the sum of -abs([3, 5]) is -8, and not 504.
    witness:
      dtype: uint8
      inputs: {x: [[3, 5], [3, 5]], y: [[1, 1], [1, 1]]}
      attrs: source="a=abs(x);b=negative(a);c=sum(b,-1,True);d=widen(c);d,d"
