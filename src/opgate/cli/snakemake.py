"""Starting Snakemake. This imports little, since every `opgate run` waits for it."""

import argparse
import gc
import sys
from pathlib import Path

from opgate import files
from opgate.documents import reader
from opgate.errors import UserError

_PROFILE, _PROFILES = "--workflow-profile", files.ROOT / "profiles"


def snakemake_command(words: list[str]) -> list[str]:
    """A shipped profile is given by its file. Snakemake would take any folder of that name."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument(_PROFILE)
    given, others = parser.parse_known_args(words)
    own = ["--snakefile", str(files.ROOT / "Snakefile"), _PROFILE, _profile(given.workflow_profile)]
    return [sys.executable, "-m", "snakemake", *own, *others]


def _profile(name: str | None) -> str:
    """A profile of the user's is used only if they name it."""
    for folder in (Path(name), Path("profiles", name)) if name else ():
        if any(any(folder.glob(f"{stem}*.yaml")) for stem in ("profile", "config")):
            return str(folder)
    shipped = _PROFILES / (name or "default") / "config.yaml"
    return str(shipped if shipped.is_file() else name)


def run_here(words: list[str]) -> None:
    """Run the workflow in this process, which then exits with Snakemake's status."""
    check_settings(words)
    gc.disable()  # until the Snakefile has been read: imports leave next to no garbage
    from snakemake.cli import main

    sys.argv = snakemake_command(words)[2:]
    main(sys.argv[1:])


def settings_in(snakemake_words: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """The flags that concern opgate, and the other words."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", default=[])
    parser.add_argument("--config", "-C", nargs="*", default=[])
    parser.add_argument("--dry-run", "--dryrun", "-n", action="store_true")
    return parser.parse_known_args(snakemake_words)


def check_settings(snakemake_words: list[str]) -> None:
    """Snakemake reads these before we do, and does not say where one is malformed."""
    given, rest = settings_in(snakemake_words)
    try:
        for name in given.configfile:
            reader.read_settings(Path(name))
        overrides_of(given.config)
    except UserError:
        if not given.dry_run:
            from opgate.config.plan import Sources
            from opgate.pipeline.refusal import withdraw_verdicts

            plain = dict(one.split("=", 1) for one in given.config if "=" in one)
            goals = {"report", "rerun_failed", "fuzz", "bench", "release"} & {*rest}
            withdraw_verdicts(Sources(given.configfile, plain), goals)
        raise


def overrides_of(settings: list[str]) -> dict[str, object]:
    overrides: dict[str, object] = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals:
            raise UserError(f"--config {setting}: write KEY=VALUE")
        overrides[key] = reader.parse(text, "--config").data if text[:1] in "[{" else text
    return overrides
