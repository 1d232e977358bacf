"""For MkDocs: the README is the site's first page, and the changelog its last."""

from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[2]


def on_files(files: Files, config: Any) -> Files:
    for source, name in (("README.md", "index.md"), ("CHANGELOG.md", "changelog.md")):
        text = (ROOT / source).read_text("utf-8").replace("](docs/", "](")
        content = text.replace("](CHANGELOG.md", "](changelog.md")
        files.append(File.generated(config, name, content=content))
    return files
