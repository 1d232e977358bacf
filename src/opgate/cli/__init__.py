"""The `opgate` command."""

import io
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from opgate import __version__, hiding
from opgate.errors import UserError, disk_trouble
from opgate.text import command_words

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
    """Run the workflow in this folder. Takes Snakemake's arguments; bare, it makes `report`.

    With --watch, it runs again whenever a file is saved.
    """
    from opgate.cli.snakemake import run_here
    from opgate.pipeline.server import Server

    words = [word for word in context.args if word != "--watch"]
    # On a cluster, this machine's cores would cap the threads of every job.
    deciding = ("-c", "-j", "-e", "--cores", "--jobs", "--executor", "--profile", "--workflow-prof")
    limited = any(word.startswith(deciding) for word in words)
    words = [*["--cores=all"] * (not limited), *words]
    if "--watch" in context.args:
        from opgate.cli.watch import watch

        watch(words)
    Server.start_ahead()
    run_here(words)


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="Where to write it.")] = Path(),
    kind: Annotated[
        str, typer.Option(help="Of library: cmake, prebuilt, python or torch.")
    ] = "cmake",
) -> None:
    """Write a small project that passes, to start from. It overwrites nothing."""
    from opgate.cli.init import init

    init(folder, kind)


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
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write its tensors, as NumPy's .npz.")
    ] = None,
    wrapper: Annotated[
        str, typer.Option(metavar="COMMAND", help="Run the worker under this, such as gdb.")
    ] = "",
    configfile: ConfigFiles = None,
    config: Overrides = None,
) -> None:
    """Run one case and show its tensors. Exits 1 if it fails."""
    from opgate.cli.replay import Extras, replay
    from opgate.cli.sources import plan_for

    try:
        extras = Extras(reproducer, keep, save, command_words(wrapper))
    except ValueError as error:
        raise UserError(f"--wrapper: {error}") from None
    raise typer.Exit(0 if replay(plan_for(configfile, config), target, case, call, extras) else 1)


@app.command()
def draft(
    target: Annotated[str | None, typer.Argument(help="Needed if several failed.")] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Instead of the library's known_issues/.")
    ] = None,
    configfile: ConfigFiles = None,
    config: Overrides = None,
) -> None:
    """Draft known issues for the last run's failures. Each then needs a reason from you."""
    from opgate.cli.draft import draft
    from opgate.cli.sources import plan_for

    draft(plan_for(configfile, config), target, output)


@app.command()
def schema(
    file: Annotated[str, typer.Argument(help="config, bindings or known_issues.")],
) -> None:
    """Print the JSON Schema of a kind of file, for an editor."""
    from opgate.cli.schema import schema

    print(json.dumps(schema(file), indent=1))


@app.command()
def kit(
    targets: Annotated[str, typer.Argument(help="Names or globs, with commas; or cpu, gpu, all.")],
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    python: Annotated[
        str | None, typer.Option(help="That machine's Python, for every Python target.")
    ] = None,
    configfile: ConfigFiles = None,
    config: Overrides = None,
) -> None:
    """Write a folder that verifies targets on a machine with no Snakemake and no network."""
    from opgate.cli.sources import plan_for
    from opgate.kit.write import write_kit

    if names := write_kit(plan_for(configfile, config), targets, folder, python):
        print(f"Values that may be secret were left out. Give them there in: {', '.join(names)}")
    print(f"Copy {folder} to the machine, and there run: python3 {folder / 'verify.py'}")


@app.command()
def merge(
    parts: Annotated[list[Path], typer.Argument(help="Output folders, or partial releases.")],
    outdir: Annotated[Path, typer.Option("--outdir", "-o")] = Path("results"),
) -> None:
    """Join the runs of several machines into one report or bundle. Exits 0 only on a pass."""
    from opgate.cli.merge import merge

    raise typer.Exit(0 if merge(parts, outdir) else 1)


@app.command()
def diff(
    old: Annotated[str, typer.Argument(help="PATH, PATH:TARGET, or a TARGET of `results`.")],
    new: str,
    markdown: Annotated[bool, typer.Option("--markdown", help="For a pull request.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="List every case.")] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write NEW's report, with the changes.")
    ] = None,
) -> None:
    """Compare two runs, bundles, benchmarks or targets. Exits 1 if anything got worse."""
    from opgate.cli.diff import diff

    raise typer.Exit(0 if diff(old, new, markdown, everything, html) else 1)


@app.command()
def reproduce(
    bundle: Path,
    outdir: Annotated[Path | None, typer.Option(help="A new folder to work in, and keep.")] = None,
    cores: Annotated[str, typer.Option(help="As for Snakemake.")] = "all",
    configfile: ConfigFiles = None,
    config: Overrides = None,
) -> None:
    """Check a bundle, make its release again, and say what differs. Exits 0 if nothing does."""
    from opgate.cli.reproduce import reproduce
    from opgate.cli.sources import sources_for

    raise typer.Exit(0 if reproduce(bundle, sources_for(configfile, config), outdir, cores) else 1)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows takes few characters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with disk_trouble():
            app()
    except UserError as error:
        print(hiding.scrub(f"opgate: {error}"), file=sys.stderr)
        sys.exit(2)
