"""The operators that come with opgate."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import MappingProxyType

from opgate import files, ops
from opgate.catalog import definitions
from opgate.catalog.definitions import Definitions
from opgate.errors import UserError
from opgate.ops.families import ORDER
from opgate.spec.operator import Operator


@cache
def general() -> Mapping[str, Operator]:
    """Every operator that a module of `ops` defines, by family, module and place in it."""
    found = {}
    names = [info.name for info in pkgutil.walk_packages(ops.__path__, f"{ops.__name__}.")]
    for module in map(importlib.import_module, sorted(names, key=lambda one: one.split(".")[-1])):
        for value in vars(module).values():
            if isinstance(value, Operator) and value.reference.__module__ == module.__name__:
                if value.name in found:
                    raise UserError(f"the catalog defines {value.name} twice")
                found[value.name] = value
    return by_family(found)


def library_files() -> list[Path]:
    return sorted(files.LIBRARIES.glob("*/operators/*.py"))


@cache
def of_libraries() -> Definitions:
    """Those that exist only because one shipped library has them. Any library may bind them."""
    return definitions.load(library_files())


def family_rank(family: str) -> int:
    return ORDER.index(family) if family in ORDER else len(ORDER)


def by_family(operators: Mapping[str, Operator]) -> Mapping[str, Operator]:
    ordered = sorted(operators.items(), key=lambda item: family_rank(item[1].family))
    return MappingProxyType(dict(ordered))
