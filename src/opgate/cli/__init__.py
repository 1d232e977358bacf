"""The `opgate` command."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from opgate import __version__, files
from opgate.errors import UserError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

ConfigFiles = Annotated[
    list[str] | None,
    typer.Option("--configfile", metavar="FILE", help="As for Snakemake. May be repeated."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--config", metavar="KEY=VALUE", help="As for Snakemake. May be repeated."),
]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"opgate {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Verify a tensor-operator library on every build and device."""


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    add_help_option=False,
)
def run(context: typer.Context) -> None:
    """Run the workflow in this folder. Takes Snakemake's arguments; bare, it makes `report`."""
    from opgate.cli.sources import check_config_files

    check_config_files(words := context.args)
    limited = any(word.startswith(("-c", "-j", "--cores", "--jobs")) for word in words)
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(files.ROOT / "Snakefile")]
    os.execv(sys.executable, [*command, *["--cores=all"] * (not limited), *words])


@app.command("list")
def list_(
    names: Annotated[list[str] | None, typer.Argument(help="Operators, families or globs.")] = None,
    targets: Annotated[bool, typer.Option("--targets", help="List the targets instead.")] = False,
    issues: Annotated[
        bool, typer.Option("--issues", help="List known issues, as Markdown.")
    ] = False,
    cases: Annotated[bool, typer.Option("--cases", help="List each case's id instead.")] = False,
    configfile: ConfigFiles = None,
    config: Overrides = None,
) -> None:
    """List the operators, with their signatures and the calls bound to them."""
    from opgate.cli import listing
    from opgate.cli.issue_page import issue_page
    from opgate.cli.sources import plan_for

    plan = plan_for(configfile, config)
    if targets or issues:
        lines = listing.targets(plan) if targets else issue_page(plan)
    else:
        lines = listing.operators(plan, names or [], cases)
    print("\n".join(lines))


@app.command()
def replay(
    target: str,
    case: Annotated[str, typer.Argument(help="Such as 'sum[float16,3x4097,axis=-1,exact]'.")],
    call: Annotated[str | None, typer.Option(help="Only this call of the library.")] = None,
    reproducer: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a program that needs only the library."),
    ] = None,
    keep: Annotated[
        bool, typer.Option("--keep", help="Keep it in the library's folder, for `report` to run.")
    ] = False,
    configfile: ConfigFiles = None,
    config: Overrides = None,
) -> None:
    """Run one case and show its tensors. Exits 1 if it fails."""
    from opgate.cli.replay import replay
    from opgate.cli.sources import plan_for

    raise typer.Exit(
        0 if replay(plan_for(configfile, config), target, case, call, reproducer, keep) else 1
    )


@app.command()
def kit(
    target: str,
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    configfile: ConfigFiles = None,
    config: Overrides = None,
) -> None:
    """Write a folder that verifies a target on a machine with no Snakemake and no network."""
    from opgate.cli.sources import plan_for
    from opgate.kit.write import write_kit

    write_kit(plan_for(configfile, config), target, folder)
    print(f"Copy {folder} to the machine, and there run: python3 {folder / 'verify.py'}")


def main() -> None:
    try:
        app()
    except UserError as error:
        print(f"opgate: {error}", file=sys.stderr)
        sys.exit(2)
