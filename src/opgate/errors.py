"""The one error that users see as a message instead of a traceback."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Something that the user wrote or asked for cannot be used."""


def unknown(what: str, name: object, valid: Iterable[str]) -> str:
    """Say that `name` is not a `what`, and offer the nearest valid spelling."""
    choices = {choice.lower(): choice for choice in sorted(valid)}
    text = f"unknown {what} {name!r}"
    if not choices:
        return f"{text}; there are none"
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1, cutoff=0)[0]
    text += f"; did you mean {choices[nearest]!r}?"
    if 1 < len(choices) <= 16:
        text += f" (valid: {', '.join(choices.values())})"
    return text
