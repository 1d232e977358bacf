"""The mechanical changes to the native library's CPU code, and a seeded order to try them in."""

import random
import re
from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

SOURCES = (
    *("kernels/*.h", "ops/*.cpp", "ops/broadcast.h", "core/half.h"),
    *("exec/each.h", "exec/map.h", "exec/reduce.h", "exec/cpu.cpp", "exec/walk.*"),
)
# Left alone: what only refuses invalid arguments, and what a plain CPU build does not call.
_OTHER_CODE = re.compile(r"^\s*(#|//|template|using)|throw |refuse|grid::|blas::|^\s*<< ")

_OPERAND = r"[\w.]+(?:\([\w.]*\)|\[[\w.]+\])?"
_SWAPS = {
    **{"+": "-", "-": "+", "*": "+", "/": "*", "%": "/", "+=": "-=", "*=": "+=", "/=": "%="},
    **{"&&": "||", "||": "&&", "==": "!=", "!=": "==", "<": ">", ">": "<", "<<": ">>", ">>": "<<"},
    **{"<=": ">=", ">=": "<=", "&": "|", "|": "&", "^": "|"},
}
_WORDS = {"least": "greatest", "greatest": "least", "true": "false", "false": "true"}
_STRICT = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}

# Each kind's patterns, and what takes the place of a match.
RULES = {
    "operator": [
        (r"(?<= )[-+*/%&|=!<>^]{1,2}(?= |$)", lambda m: _SWAPS.get(m[0])),
        (r"\b(least|greatest)\b", lambda m: _WORDS[m[0]]),
    ],
    "arguments": [
        (rf"(?<=[({{ ])({_OPERAND}), ({_OPERAND})(?=[,)}}])", lambda m: f"{m[2]}, {m[1]}"),
        (rf"(?<=\? )({_OPERAND}) : ({_OPERAND})(?=[;,)}}])", lambda m: f"{m[2]} : {m[1]}"),
        (rf"(?<=[( ])({_OPERAND}) ([-/%]) ({_OPERAND})", lambda m: f"{m[3]} {m[2]} {m[1]}"),
    ],
    "bound": [
        (r"(?<= )[<>]=?(?= )", lambda m: _STRICT[m[0]]),
        (r"(?<=; )\w+ < [^;]+(?=;)", lambda m: f"{m[0]} - 1"),
        (r"(?<=for \()int\w* \w+ = [^;]+(?=;)", lambda m: f"{m[0]} + 1"),
    ],
    "constant": [
        (r"(?<![\w.])\d+(?![\w.])", lambda m: str(int(m[0]) + 1)),
        (r"\b0[xb][0-9a-f]+\b", lambda m: hex(int(m[0], 0) + 1)),
        (r"\b\d+\.\d+(?=f?\b)", lambda m: str(float(m[0]) * 2)),
        (r"\b(true|false)\b", lambda m: _WORDS[m[0]]),
    ],
    "dropped": [
        (r"(?<=  )(?:for|if) \(.*\) [^{}]*;$", lambda m: ";"),
        (r"(?<=  )(?!return)[a-z_]\w*(?:[.(<\[]| [-+*/%|]?= )[^;]*;$", lambda m: ";"),
    ],
    # 16 bits, since a 32-bit index fails only past 2^31 elements, which `quick` does not try.
    "narrowed": [
        (r"\b(u?)int64_t(?= \w+(?: =|[,;)]))", lambda m: f"{m[1]}int16_t"),
        (r"\bWide<T>(?= \w+(?: =|[,)]|\(\)))", lambda m: "float"),
        (r"(?<=Sum<)Wide<T>|Wrapping<T>(?= \w+)", lambda m: "float"),
        (r"(?<=const )float (\w+) = (.*);", lambda m: f"float {m[1]} = float(Half({m[2]}));"),
    ],
}


class Mutant(NamedTuple):
    kind: str
    file: str  # below src/
    line: int
    column: int
    old: str
    new: str

    @property
    def id(self) -> str:
        return f"{self.file}:{self.line}:{self.column + 1} {self.old} => {self.new}"

    def applied_to(self, text: str) -> str:
        lines = text.split("\n")
        line = lines[self.line - 1]
        lines[self.line - 1] = line[: self.column] + self.new + line[self.column + len(self.old) :]
        return "\n".join(lines)


def _sites(source: Path, kind: str) -> Iterator[Mutant]:
    paths = sorted(path for pattern in SOURCES for path in source.glob(pattern))
    for path in (one for one in paths if one.name != "blas.cpp"):
        for number, line in enumerate(path.read_text().split("\n"), 1):
            code = "" if _OTHER_CODE.search(line) else line.partition("//")[0].rstrip()
            for pattern, change in RULES[kind]:
                for match in re.finditer(pattern, code):
                    in_text = code[: match.start()].count('"') % 2
                    if not in_text and (new := change(match)) and new != match[0]:
                        name = path.relative_to(source).as_posix()
                        yield Mutant(kind, name, number, match.start(), match[0], new)


def in_order(source: Path, seed: int) -> list[Mutant]:
    """Every mutant once: the kinds take turns, and each kind's own order is random."""
    kinds = [list(_sites(source, kind)) for kind in RULES]
    for mutants in kinds:
        random.Random(seed).shuffle(mutants)
    return list(filter(None, chain.from_iterable(zip_longest(*kinds))))
