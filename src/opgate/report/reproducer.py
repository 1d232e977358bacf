"""A standalone program that repeats one call, and exits non-zero while it is still wrong."""

import base64
import math
import textwrap
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from opgate import dtypes, files, hiding, templates
from opgate.checks import layouts
from opgate.checks.check import Check
from opgate.checks.compare import compare
from opgate.checks.judge import comparable
from opgate.config.plan import Target
from opgate.dtypes import FLOATS, Array
from opgate.errors import UserError
from opgate.library import steps
from opgate.library.lines import unmarked
from opgate.render import workers
from opgate.render.jinja import c_string, environment, literal
from opgate.render.pruning import needed_by
from opgate.report import short_reproducer
from opgate.results.record import Record
from opgate.spec import graph
from opgate.worker.protocol import Death, Output, Reply, Request, poison

MAX_BYTES = 16 << 20
_LISTED = 256  # the most elements written out as numbers
_CHECKED = 8  # the most wrong elements checked in each output


class Element(NamedTuple):
    output: int
    place: int  # in the flattened output
    want: int | float
    bound: float
    signed: bool  # whether a zero's sign counts


def suffix(target: Target) -> str:
    return ".py" if target.library.language == "python" else ".cpp"


def standalone(
    target: Target, facts: Mapping[str, str], record: Record, check: Check, answer: Reply | Death
) -> str:
    data, library, tuning = check.data, target.library, target.tuning_for(record.op)
    if sum(x.nbytes for x in data.inputs) > MAX_BYTES:
        raise UserError(f"the inputs are past a reproducer's limit of {MAX_BYTES >> 20} MiB")
    outputs = comparable(check, answer) if isinstance(answer, Reply) else []
    body, request = check.binding.bodies[data.variables], check.request()
    # It takes the judge to test a property, a packed value or an output as a whole. The program
    # then recognises the answer that was wrong.
    opaque = check.is_opaque
    opaque = opaque or bool(record.worst and record.worst.together)
    unjudged = opaque or not check.compares
    elements = [] if unjudged else list(_elements(check, outputs if record.worst else []))
    if isinstance(answer, Reply) and answer.stored:
        elements = list(_in_buffers(elements, request, answer.stored))
    raw = (answer.stored or outputs) if isinstance(answer, Reply) else []
    options = {name: hiding.scrub(value) for name, value in tuning.options.items()}
    env = library.worker.check_env | library.worker.env
    secret = list(hiding.named_as_secrets(env).values())
    used = {*(dtypes.name_of(x) for x in request.inputs if x is not None), *check.dtypes}
    used |= {one.dtype for one in request.outputs}
    names = {
        "record": record,
        "check": check,
        "request": request,
        "results": _results(check, request),
        "library": library,
        "version": hiding.scrub(facts.get("version", "")),
        "gpu": target.gpu,
        # A target's own values may be secrets, and this file is meant to be shared.
        "options": options,
        "hidden_options": [name for name in options if options[name] != tuning.options[name]],
        "env": {name: value for name, value in env.items() if name not in secret},
        "private_env": [*tuning.env, *secret],
        "files": list(target.files),
        "inputs": check.input_names,
        "elements": elements,
        "wrong_answer": raw if opaque and record.worst else [],
        "body": body,
        "dtypes": [dtypes.TABLE[name] for name in dtypes.ALL if name in used],
    }
    signed = any(one.signed and not one.want for one in elements)
    few = library.worker.reproducer and not (signed or unjudged)
    if few and short_reproducer.suits(target, record, check, call := _step(check)):
        wrong = elements if record.worst else []
        known = {key: names[key] for key in ("record", "version")}
        return short_reproducer.source(target, check, call, wrong, **known)
    jinja = environment()
    if library.language == "python":
        adapter = check.binding.entry.adapter or "Adapter"
        calling = templates.read("workers/python/opgate_calling.py")
        code = "\n".join(
            [calling.partition("annotations")[2], library.prelude, library.worker.setup]
        )
        calls = [_step(one) for one in (*check.before, check)]
        users = [f"{adapter}, run", *["chained"] * bool(check.before)]
        users += ["run_in_form"] * bool(request.form)
        users += [f"def call():\n{textwrap.indent(step['body'], '  ')}" for step in calls]
        own = check.binding.backward_bodies.get(data.variables) if check.backward else None
        users += [f"def backward():\n{textwrap.indent(own, '  ')}"] if own else []
        return jinja.get_template("repro/python.py.j2").render(
            names,
            backward=own and (workers.backward_parameters(data.op, check.attrs), own),
            adapter=adapter,
            import_dirs=list(map(files.shown, library.import_dirs)),
            support=needed_by("\n".join(users), unmarked(code)),
            steps=calls,
            array=_python_array,
            blank=_blank,
        )
    backward = check.binding.backward_bodies if check.backward else {}
    binding = replace(check.binding, bodies={data.variables: body}, backward_bodies=backward)
    lines = workers.cpp_bindings(replace(library, bindings={record.op: [binding]})).splitlines()
    kept = (line for line in lines[2:] if not line.lstrip().startswith("#line "))
    header = templates.read("workers/cpp/opgate.h").partition("once\n")[2]
    return jinja.get_template("repro/cpp.cpp.j2").render(
        names,
        support=header + "\n".join(kept),
        data=_cpp_data,
        number=_cpp_number,
        attribute=_cpp_attribute,
        poison=poison,
        shortened=_shortened,
    )


def _results(check: Check, request: Request) -> list[tuple[str, str, dtypes.Shape]]:
    """Each one's name, dtype and shape, as the library gives it."""
    given = zip(check.dtypes, check.shapes, strict=True)
    own = given if check.backward else ((one.dtype, one.shape) for one in request.outputs)
    return [(name, *one) for name, one in zip(check.names, own, strict=True)]


def _step(check: Check) -> dict[str, Any]:
    data = check.data
    if spellings := check.binding.entry.steps:
        body = steps.body(data.attrs[steps.SOURCE], spellings)
        return {"parameters": ", ".join(graph.INPUTS), "body": body, "attrs": {}}
    return {
        "parameters": workers.python_parameters(data.op, check.attrs, check.binding),
        "body": check.binding.bodies[data.variables],
        "attrs": check.attrs,
    }


def _elements(check: Check, outputs: list[Array]) -> Iterator[Element]:
    """The elements that were wrong or, where none was, the first few that are not zero."""
    blank = [
        np.zeros(s, dtypes.numpy_dtype(d))
        for s, d in zip(check.catalog_shapes, check.dtypes, strict=True)
    ]
    for number, part in enumerate(check.parts(outputs or blank)):
        expected, output = part.expected, number % len(check.names)
        masks = compare(expected, part.got).wrong.values()
        places = np.flatnonzero(np.any(list(masks), axis=0))
        for place in places[:_CHECKED]:
            index = np.unravel_index(place, part.got.shape)
            want = expected.value[index]
            bound = (
                0.0
                if expected.bound is None
                else float(np.broadcast_to(expected.bound, part.got.shape)[index])
            )
            whole = [int(at) + start for at, start in zip(index, part.start, strict=True)]
            flat = int(np.ravel_multi_index(whole, check.catalog_shapes[output])) if whole else 0
            if want.dtype.kind in "biu":
                yield Element(output, flat, int(want), 0.0, False)
            elif np.isfinite(rounded := dtypes.convert(want, expected.dtype)):
                # The program has no extended precision, so the bound takes on that rounding.
                finer = expected.finer
                rest = abs(finer.value[index]) * finer.ulp[index] if finer else 0.0
                yield Element(
                    output,
                    flat,
                    float(want),
                    bound + float(rest),
                    expected.signed_zeros,
                )
            else:
                yield Element(output, flat, float(rounded), 0.0, False)


def _in_buffers(
    elements: list[Element], request: Request, got: Sequence[Array]
) -> Iterator[Element]:
    """Where outputs are not dense: the same elements by their places, and overwritten gaps."""
    spread = {number: rest for number, *rest in layouts.spread(request, got)}
    for one in elements:
        where = spread[one.output][0].flat[one.place] if one.output in spread else one.place
        yield one._replace(place=int(where))
    for number, (_, gaps) in spread.items():
        blank = _blank(request.outputs[number])[0]
        want = math.nan if request.outputs[number].dtype in FLOATS else int(blank)
        yield from (Element(number, int(place), want, 0.0, False) for place in gaps[:_CHECKED])


def _blank(output: Output) -> Array:
    bits = poison(output.dtype)
    return np.full(output.shape, bits[0], bits.dtype).view(dtypes.numpy_dtype(output.dtype))


def _python_array(x: Array | None) -> str:
    if x is None:
        return "None"
    name = dtypes.name_of(x)
    if name in dtypes.NOT_IN_NUMPY:
        return f'{_python_array(x.view(f"u{x.itemsize}"))}.view(dtype_of("{name}"))'
    if x.size > _LISTED:
        packed = base64.encodebytes(zlib.compress(x.tobytes())).decode().split()
        text = "".join(f'\n        "{line}"' for line in packed)
        return f'unpacked({text},\n        "{name}", {x.shape})'
    values = map(dtypes.spelled, x.reshape(-1))
    text = textwrap.fill(", ".join(values), 96, subsequent_indent=" " * 8)
    return f'np.array([{text}], "{name}"){"" if x.ndim == 1 else f".reshape({x.shape})"}'


def _cpp_number(value: int | float) -> str:
    if isinstance(value, int):
        return "INT64_MIN" if value == -(1 << 63) else f"{value}{'U' * (value >= 1 << 63)}LL"
    if math.isfinite(value):
        return repr(value)
    return "-" * (math.copysign(1, value) < 0) + ("NAN" if math.isnan(value) else "INFINITY")


def _cpp_data(x: Array) -> str:
    """The tensor's elements. Floats that C++ has no literals for are given by their bits."""
    name = dtypes.name_of(x)
    kind = "uint8_t" if name == "bool" else dtypes.info(name).ctype
    if name in dtypes.NARROW_FLOATS:
        values = [f"0x{bits:0{2 * x.itemsize}x}" for bits in x.reshape(-1).view(f"u{x.itemsize}")]
    else:
        values = [_cpp_number(v if name in FLOATS else int(v)) for v in x.reshape(-1).tolist()]
    text = textwrap.fill(", ".join(values), 96, subsequent_indent=" " * 6)
    return f"std::vector<{kind}>{{{text}}}"


def _shortened(x: Array) -> Array:
    """One element, if every other is the same: the program repeats what it is given."""
    flat = x.reshape(-1)
    return flat[:1] if flat.tobytes() == flat[:1].tobytes() * flat.size else flat


def _cpp_attribute(value: Any) -> str:
    """An `opgate::Attribute`, as the worker would make it."""
    whole = int(value) if isinstance(value, int) else 0
    real = float(value) if isinstance(value, int | float) else 0.0
    items = value if isinstance(value, tuple) else [value] if isinstance(value, int) else []
    text = c_string(value if isinstance(value, str) else "")
    integers = ", ".join(str(item if isinstance(item, int) else 0).lower() for item in items)
    reals = ", ".join(_cpp_number(float(item)) for item in items)
    parts = [literal(value is None).lower(), str(whole), _cpp_number(real), text]
    return f"{{{', '.join(parts)}, {{{integers}}}, {{{reals}}}}}"
