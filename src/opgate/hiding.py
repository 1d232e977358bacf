"""Keeping secrets out of what opgate writes.

Any value that a user hands to another program may be one. Where opgate describes such a value, it
shows a mask in its place. Where it quotes a program, it scrubs the values out of the text.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from urllib.parse import unquote

MASK = re.compile(r"\(hidden, [0-9a-f]{4}\)")
SCRUBBED = "(hidden)"

# Given the name that a value goes by, and the value, this returns what is to stand in its place.
Hider = Callable[[str, str], str]

_SECRET_NAME = re.compile(
    r"(?i)token|secret|passw|credential|licen[cs]e|apikey|(?<![a-z])(key|pass|pin|auth|pat)(?![a-z])"
)
# Switches, small numbers, versions, short words, dtypes, CMake's build types and compile backends.
_PLAIN = re.compile(
    r"|[-+]?\d{1,4}|v?\d{1,4}(\.\d{1,4}){1,3}([-.]?[a-z]{1,4}\d{0,2})?|[A-Z]?[a-z]{1,6}|[A-Z]{1,5}"
    r"|(b?float|u?int)\d\d?|RelWithDebInfo|MinSizeRel|RELEASE|STATIC|SHARED|disabled"
    r"|inductor|aot_eager|cudagraphs"
)
_PUBLIC_VARIABLE = re.compile(r"CMAKE_\w+_ARCHITECTURES")
_FLAGS_VARIABLE = re.compile(r"\w*FLAGS(_[A-Z]+)*")
_PUBLIC_FLAG = re.compile(
    r"-m[\w-]+|-f(?!random-seed|plugin)[\w+-]+|-W[\w-]+|arch|--?(std|stdlib|arch|code|gencode|param"
    r"|target|sysroot|generate-code|gpu-architecture|gpu-code|offload-arch)"
)
_OPTION = re.compile(r"-[A-Za-z]|--[a-z]+(-[a-z]+)*|--")
_ASSIGNMENT = re.compile(r"(?s)([-/]{0,2}[A-Za-z_][\w.,:+-]*)=(.*)")
_FLAG = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")
# An address may hold credentials anywhere between its scheme and its last name, and after that.
_ADDRESS = re.compile(r"(?<=://)([^\s?#]*/|[^\s?#]*@)?([^\s?#/]*)(\?[^\s#]*)?")
_SHORTEST, _SHORTEST_NAMED = 6, 4  # a shorter text would be found in any output

_given: dict[str, str] = {}


def mask(value: str) -> str:
    """16 bits of a value's hash show a change, and are too few to guess by."""
    digest = hashlib.sha256(value.encode(errors="replace")).hexdigest()
    return value if MASK.fullmatch(value) else f"(hidden, {digest[:4]})"


def is_plain(name: str, value: str) -> bool:
    return not value or (
        bool(_PLAIN.fullmatch(value)) and not _SECRET_NAME.search(f"{name} {value}")
    )


def is_secret(name: str, value: str) -> bool:
    """Paths of files that exist are not, though they may differ between machines."""
    return not is_plain(name, value) and not all(map(os.path.exists, value.split(os.pathsep)))


def masked(name: str, value: str) -> str:
    return value if is_plain(name, value) else mask(value)


def holds_flags(name: str, value: str) -> bool:
    return bool(_FLAGS_VARIABLE.fullmatch(name)) and value.startswith(("-", "/"))


def in_variable(name: str, value: str, hide: Hider = masked) -> str:
    """A CMake variable's value."""
    if holds_flags(name, value):
        return in_flags(value, hide)
    return value if _PUBLIC_VARIABLE.fullmatch(name) else hide(name, value)


def in_flags(text: str, hide: Hider = masked) -> str:
    """A compiler's flags stay, but for the values of macros and of options that we do not know."""
    before = ""

    def shown(word: str) -> str:
        if not (given := _ASSIGNMENT.fullmatch(word)):
            named = before.startswith("-") and _SECRET_NAME.search(before) and word[0] != "-"
            return hide(before, word) if named else in_address(word, hide)
        name, value = given.groups()
        if _PUBLIC_FLAG.fullmatch(name) and not _SECRET_NAME.search(name):
            return in_address(word, hide)
        passed_on = name.startswith("-X") and value[:1] == "-"
        return f"{name}={shown(value) if passed_on else hide(name.removeprefix('-D'), value)}"

    def each(found: re.Match[str]) -> str:
        nonlocal before
        result, before = shown(found[0]), found[0]
        return result

    # A mask has a space in it, and must stay one word if this is applied again.
    joined = MASK.sub(lambda found: f"'{found[0]}'", text)
    return re.sub(rf"'({MASK.pattern})'", r"\1", _FLAG.sub(_unless_masked(each), joined))


def _unless_masked(change: Callable[[re.Match[str]], str]) -> Callable[[re.Match[str]], str]:
    return lambda found: found[0] if MASK.search(found[0]) else change(found)


def in_arguments(words: Sequence[str], hide: Hider = masked) -> list[str]:
    """A program's arguments keep the names of their options and variables."""

    def shown(before: str, word: str) -> str:
        if given := _ASSIGNMENT.fullmatch(word):
            return f"{given[1]}={hide(given[1], given[2])}"
        return word if _OPTION.fullmatch(word) else hide(before * (before[:1] == "-"), word)

    return list(map(shown, ["", *words], words))


def in_command(words: Sequence[str], hide: Hider = masked) -> list[str]:
    named = len(words) > 0 and "=" not in words[0]
    return [*words[:named], *in_arguments(words[named:], hide)]


def in_address(text: str, hide: Hider = masked) -> str:
    def shown(found: re.Match[str]) -> str:
        place, last, query = (part or "" for part in found.groups())
        account, at, last = last.rpartition("@") if ":" in last else ("", "", last)
        if place := place + account + at:
            place = hide("address", place[:-1]) + place[-1]
        return f"{place}{last}{query and '?' + hide('address', query[1:])}"

    return text if MASK.search(text) else _ADDRESS.sub(shown, text)


def use(values: Mapping[str, str]) -> None:
    """From now on, scrub these too. Each value is mapped to the name that it goes by."""
    _given.update(values)
    _pattern.cache_clear()


def named_as_secrets(variables: Mapping[str, str]) -> dict[str, str]:
    """For `use`, from variables that are mostly the system's own: those that say what they are."""
    found = {value: name for name, value in variables.items() if _SECRET_NAME.search(name)}
    for name, value in variables.items():
        found |= dict.fromkeys(re.findall(r"://[^/\s:@]*:([^/\s]+)@", value), name)
    return {v: name for v, name in found.items() if is_secret("", v) and len(v) >= _SHORTEST}


def is_scrubbed(name: str, value: str) -> bool:
    least = _SHORTEST_NAMED if _SECRET_NAME.search(name) else _SHORTEST
    return len(value) >= least and is_secret(name, value)


def scrub(text: str) -> str:
    return _pattern().sub(SCRUBBED, text) if text else text


@cache
def _pattern() -> re.Pattern[str]:
    values = named_as_secrets(os.environ) | _given
    found = {piece for value, name in values.items() for piece in _pieces(name, value)}
    choices = [re.escape(one) for one in sorted(found, key=len, reverse=True)]
    # Output is cut to length, perhaps in the middle of a token.
    for token in (one for one in found if re.fullmatch(r"[\w-]{20,}", one, re.ASCII)):
        choices += [rf"{token[:12]}[\w-]*", rf"(?<![\w-])[\w-]*{token[-12:]}"]
    return re.compile("|".join(choices) or "(?!)")


def _pieces(name: str, value: str) -> Iterator[str]:
    """A program may print just a part of what it was given, such as an address's password."""
    if is_scrubbed(name, value):
        yield value
        parts = re.split(r"""[\s=:@&;,"'\\]+""", value)
        parts += value.split("/") if name == "address" or "://" in value else []
        for part in (one for one in parts if len(one) >= 8 and is_secret("", one)):
            yield from (part, unquote(part))
