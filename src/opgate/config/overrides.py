"""Checking the templates that a user puts in place of opgate's."""

from pathlib import Path

import jinja2

from opgate import files
from opgate.errors import UserError, unknown


def templates(name: str) -> Path:
    """A folder of templates, each of which takes the place of the shipped one of its name."""
    if not (folder := Path(name).expanduser().resolve()).is_dir():
        raise ValueError(f"there is no folder {name}")
    shipped = files.tree_digests(files.TEMPLATES)
    for own_name in files.tree_digests(folder):
        path = folder / own_name
        if path.name.startswith("."):
            continue
        if own_name not in shipped:
            raise ValueError(unknown("template", own_name, shipped))
        try:
            text = path.read_text("utf-8-sig")
            if path.suffix == ".j2":
                jinja2.Environment().parse(text)
        except jinja2.TemplateSyntaxError as error:
            raise UserError(f"{files.shown(path)}:{error.lineno}: {error.message}") from None
        except UnicodeError:
            raise UserError(f"{files.shown(path)}: save it as UTF-8 text") from None
    return folder
