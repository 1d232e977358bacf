"""Rendering a library's bindings into the source of its worker."""

import types
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Union, get_args, get_origin

from opgate import codebase, files, templates
from opgate.library.backward import names_of
from opgate.library.lines import unmarked
from opgate.library.model import Binding, Library
from opgate.spec.operator import Operator

_TEMPLATES = files.TEMPLATES / "workers"
_WIRE = files.PACKAGE / "worker" / "wire.py"
_NOT_OF_WORKERS = ("cases", "frameworks", "init", "report", "repro")
_MEMBERS: dict[Any, tuple[str, str]] = {
    bool: ("bool", "integer != 0"),
    int: ("int64_t", "integer"),
    float: ("double", "real"),
    str: ("std::string", "text"),
    tuple[float, ...]: ("std::vector<double>", "reals"),
}


@dataclass
class _Function:
    op: Operator
    binding: Binding
    body: str
    backward: str | None
    names: list[str] = field(default_factory=list)

    @property
    def attributes(self) -> dict[str, Any]:
        """With their types: the operator's own, and then those of the binding's storages."""
        return {**self.op.attribute_types, **self.binding.derived}

    @property
    def gradients(self) -> list[str]:
        return names_of(self.op)


@cache
def _templates_digest() -> str:
    shipped = files.tree_digests(
        files.TEMPLATES, [files.TEMPLATES / one for one in _NOT_OF_WORKERS]
    )
    return files.digest(shipped, _WIRE.read_text("utf-8"), codebase.of_builder())


def frame_digest(library: Library) -> str:
    """Hash what every call of a worker depends on, which is all but the calls themselves."""
    runtime = library.runtime and replace(
        library.worker,
        setup=unmarked(library.worker.setup),
        teardown=unmarked(library.worker.teardown),
    )
    own = templates.overrides("workers")
    return files.digest(_templates_digest(), own, runtime, unmarked(library.prelude))


def source_digest(library: Library) -> str:
    calls = [
        (
            binding.digest,
            binding.line,
            binding.backward_line,
            list(map(str, (*op.tensors, *op.attributes.values(), *op.outputs))),
        )
        for op in map(library.catalog.operator, library.bindings)
        for binding in library.bindings[op.name]
    ]
    return files.digest(frame_digest(library), library.runtime, library.prelude, calls)


def render_python(library: Library, folder: Path) -> Path:
    """Write the worker, and return the script that starts it."""
    files.write_if_changed(folder / "opgate_wire.py", _WIRE.read_text("utf-8"))
    files.write_if_changed(
        folder / "opgate_bindings.py", _rendered(library, "python/bindings.py.j2")
    )
    for path in (_TEMPLATES / "python").glob("*.py"):
        files.write_if_changed(folder / path.name, templates.read(f"workers/python/{path.name}"))
    return folder / "worker.py"


def render_cpp(library: Library, folder: Path, cuda: bool) -> None:
    for path in (_TEMPLATES / "cpp").iterdir():
        if path.suffix != ".j2":
            files.write_if_changed(folder / path.name, templates.read(f"workers/cpp/{path.name}"))
    files.write_if_changed(folder / "bindings.cpp", cpp_bindings(library))
    runtime = library.worker
    hook = _rendered(
        library,
        "cpp/worker.cmake.j2",
        cuda=cuda,
        include_dirs=[(library.folder / one).resolve().as_posix() for one in runtime.include_dirs],
        link=[link_item(library, one) for one in runtime.link],
    )
    files.write_if_changed(folder / "worker.cmake", hook)


def cpp_bindings(library: Library) -> str:
    lines = _rendered(library, "cpp/bindings.cpp.j2").split("\n")
    return "\n".join(line.replace("__NEXT_LINE__", str(n + 2)) for n, line in enumerate(lines))


def link_item(library: Library, name: str) -> str:
    """A file of the library's folder by its full path; a target or system library as it is."""
    path = library.folder / name
    return path.resolve().as_posix() if path.is_file() else name


def _rendered(library: Library, template: str, **names: Any) -> str:
    from opgate.render.jinja import environment

    jinja = environment()
    jinja.filters.update(cpp_attribute=_cpp_attribute, python_parameters=python_parameters)
    jinja.filters.update(backward_parameters=backward_parameters)
    functions: list[_Function] = []
    for name, bindings in library.bindings.items():
        for binding in bindings:
            # Dtypes for which the call reads the same share a function.
            by_body: dict[tuple[str, str | None], _Function] = {}
            for variables, body in binding.bodies.items():
                both = body, binding.backward_bodies.get(variables)
                shared = by_body.setdefault(
                    both, _Function(library.catalog.operator(name), binding, *both)
                )
                shared.names.append(binding.function(variables))
            functions += by_body.values()
    return jinja.get_template(f"workers/{template}").render(
        runtime=library.worker, prelude=library.prelude, functions=functions, **names
    )


def _member(annotation: Any) -> tuple[str, str, bool]:
    """An attribute's C++ type, its member of `opgate::Attribute`, and whether it may be None."""
    union = isinstance(annotation, types.UnionType) or get_origin(annotation) is Union
    kinds = set(get_args(annotation) if union else [annotation])
    given = kinds - {types.NoneType}
    found = _MEMBERS.get(given.pop()) if len(given) == 1 else None
    return *(found or ("std::vector<int64_t>", "integers")), types.NoneType in kinds


def cpp_type(annotation: Any) -> str:
    name, _, optional = _member(annotation)
    return f"std::optional<{name}>" if optional else name


def _cpp_attribute(annotation: Any, place: int) -> str:
    _, member, optional = _member(annotation)
    source = f"opgate_call.attributes[{place}]"
    return f"{source}.unless_none({source}.{member})" if optional else f"{source}.{member}"


def _tensor_parameters(op: Operator) -> list[str]:
    return [f"*{x.name}" if x.kind is x.VAR_POSITIONAL else x.name for x in op.tensors]


def python_parameters(op: Operator, attributes: Iterable[str], binding: Binding) -> str:
    outputs = [f"{name}=None" for name in op.outputs if binding.is_given_outputs]
    return ", ".join([*_tensor_parameters(op), *attributes, *outputs])


def backward_parameters(op: Operator, attributes: Iterable[str]) -> str:
    cotangents = [f"grad_{name}" for name in op.outputs]
    return ", ".join([*cotangents, *op.outputs, *_tensor_parameters(op), *attributes])
