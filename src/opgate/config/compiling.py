"""A target whose options make its library compile each call gets other cases, and other modes."""

from dataclasses import replace

from opgate.cases import compiled
from opgate.config.plan import Target
from opgate.errors import UserError
from opgate.library import conditions


def adapted(target: Target) -> Target:
    library, matrices = target.library, dict(target.matrices)
    for op, bindings in library.bindings.items() if library.worker.compiles else ():
        if conditions.holds(library.worker.compiles, {"options": target.tuning_for(op).options}):
            matrices[op] = replace(matrices[op], compiled=True)
            for one in (one for one in bindings if one.entry.modes != ["default"]):
                raise UserError(
                    f"{one.file}:{one.line}: {one.name} cannot have `modes`, since {target.name} "
                    f"compiles it, in the modes {' and '.join(compiled.MODES)}"
                )
    return replace(target, matrices=matrices)
