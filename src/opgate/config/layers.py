"""Layering the shipped defaults, the user's files and the command line."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from keyword import iskeyword
from pathlib import Path
from typing import Any

from opgate import files, hiding
from opgate.config import secrets
from opgate.config.overlooked import USUAL, refuse_overlooked
from opgate.config.plan import Sources
from opgate.config.schema import ConfigFile
from opgate.documents import reader
from opgate.documents.check import checked
from opgate.documents.reader import Document
from opgate.errors import UserError

SHIPPED = (files.ROOT / "toolchains" / "toolchains.yaml", files.ROOT / "config.yaml")


@dataclass(frozen=True)
class Layer:
    document: Document
    config: ConfigFile
    base: Path  # what its relative paths start from
    shipped: bool

    def sets(self, key: str) -> bool:
        return key in (self.document.data or {})


def config_files(sources: Sources) -> list[Path]:
    """Those that were named or, with none, the working directory's."""
    usual = [name for name in [USUAL] if Path(name).is_file()]
    return [Path(name).absolute() for name in sources.files or usual]


class Layers:
    def __init__(self, sources: Sources) -> None:
        paths = [path for path in config_files(sources) if path.resolve() not in SHIPPED]
        if not (paths or sources.files or "targets" in sources.overrides):
            refuse_overlooked(SHIPPED)
        if missing := list(secrets.masks_in(sources.overrides)):
            raise UserError(
                f"these values were left out, since they may be secret: {', '.join(missing)}. "
                f"Give the setting in full, as --config {missing[0].partition('.')[0]}=..., "
                "or put each named value in an environment variable of its name"
            )
        own = [*map(reader.read_settings, paths), Document("--config", _as_text(sources.overrides))]
        self.secrets = {k: v for one in own for k, v in secrets.values_in(one.data).items()}
        hiding.use(self.secrets)  # first, since an error may quote a value
        self.all = [_layer(reader.read(path), path.parent, True) for path in SHIPPED]
        self.all += [_layer(document, Path.cwd(), False) for document in own]

    def last(self, key: str) -> Layer:
        """The layer whose value of a key counts."""
        return next((one for one in reversed(self.all) if one.sets(key)), self.all[1])

    def value(self, key: str) -> Any:
        return getattr(self.last(key).config, f"{key}_" if iskeyword(key) else key)

    def entries(self, key: str) -> Iterator[tuple[Layer, str, Any]]:
        """The entries of a mapping that layers add to."""
        for layer in self.all:
            for name, entry in getattr(layer.config, key).items():
                yield layer, name, entry


def _layer(document: Document, base: Path, shipped: bool) -> Layer:
    return Layer(document, checked(ConfigFile, document, document.data), base, shipped)


def _as_text(value: Any) -> Any:
    """Snakemake has already guessed types for `--config` values; the schemas expect text."""
    if isinstance(value, Mapping):
        return {str(key): _as_text(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_text(item) for item in value]
    return None if value is None else str(value)
