"""Wording that the reports share, and the cleaning of text from libraries and users."""

import re
import shlex
import subprocess
from collections.abc import Iterable, Mapping, Sequence

from opgate import windows

# ECMA-48: control sequences such as colours, and one-line commands such as titles and links.
_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_PLANE_ENDS = "".join(chr(plane << 16 | end) for plane in range(17) for end in (0xFFFE, 0xFFFF))
# Controls, direction overrides, lone surrogates and non-characters.
_UNPRINTABLE = re.compile(
    rf"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufdd0-\ufdef{_PLANE_ENDS}]"
)


def clean(text: str) -> str:
    r"""Drop terminal escape sequences, and spell out (`\x00`) what XML or UTF-8 cannot hold."""
    if text.isprintable():
        return text
    text = _ESCAPE_SEQUENCE.sub("", text).replace("\r\n", "\n")
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    """Clean text for a place where a line break would start another entry."""
    return clean(text).replace("\n", r"\n").replace("\t", " ")


def headline(text: str, width: int = 200) -> str:
    """The first line of a reason that may have many."""
    return shorten(clean(text).strip().partition("\n")[0], width)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def tail(text: str, lines: int, width: int = 400) -> str:
    """The last lines of a program's output."""
    return "\n".join(shorten(line, width) for line in clean(text).rstrip().split("\n")[-lines:])


def resolution_words(resolution: float) -> str:
    if resolution >= 1:
        return "zeros would pass"
    return f"rejects a relative error of {resolution:.2g}" if resolution else "exact"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: Sequence[str], shown: int = 5) -> str:
    """`exp, log and 3 more`."""
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more


def tally(totals: Mapping[str, int]) -> str:
    """`1,200 passed, 3 failed, 1 error`, without the statuses that nothing has."""
    parts = [
        plural(count, status) if status == "error" else f"{count:,} {status}"
        for status, count in totals.items()
        if count
    ]
    return ", ".join(parts) or "no cases"


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_<>\[\]|&~$])", r"\\\1", " ".join(clean(text).split()))


def markdown_prose(text: str) -> str:
    """The same, but for what its author put in backticks, which stays code."""
    parts = re.split(r"`([^`]+)`", " ".join(clean(text).split()))
    return "".join(
        code(one) if place % 2 else markdown_text(f".{one}.")[1:-1]
        for place, one in enumerate(parts)
    )


def code(text: str, in_table: bool = False) -> str:
    """Markdown's inline code."""
    plain = " ".join(clean(text).split()) or " "
    plain, ticks = plain.replace("|", "\\|") if in_table else plain, _more_backticks(plain, 1)
    return f"{ticks} {plain} {ticks}" if "`" in plain else f"`{plain}`"


def fenced(text: str, language: str = "") -> str:
    """Markdown's block of code."""
    fence = _more_backticks(text, 3)
    return f"{fence}{language}\n{clean(text)}\n{fence}"


def _more_backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", clean(text)))])


def command_words(command: str) -> list[str]:
    """As a shell splits them. On Windows, a backslash is part of a path."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.escape = "" if windows.IS_HOST else lexer.escape
    return list(lexer)


def command_line(words: Iterable[str]) -> str:
    """For this host's shell. cmd.exe knows only double quotes, and PowerShell takes those too."""
    if not windows.IS_HOST:
        return shlex.join(words)
    quoted = ((shlex.quote(one) == one, subprocess.list2cmdline([one])) for one in words)
    return " ".join(one if plain or one[0] == '"' else f'"{one}"' for plain, one in quoted)
