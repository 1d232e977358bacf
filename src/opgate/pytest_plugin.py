"""Lets pytest run a rendered module, through the same judge as the pipeline."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir
from functools import cache

import pytest

from opgate.collect.run import replay_flags
from opgate.config.layout import Layout
from opgate.config.load import load
from opgate.errors import UserError
from opgate.render.cases import foreign_ids
from opgate.report.terminal import describe
from opgate.spec.case import Case
from opgate.stages import prepare, workspace
from opgate.verify.runner import Runner
from opgate.worker.session import Session


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--target", help="the opgate target to run on (default: the first)")
    parser.addoption("--call", help="only this call of the library (default: every one)")


@pytest.fixture(scope="session")
def verify(request: pytest.FixtureRequest) -> Iterator[Callable[[Case], None]]:
    """Runs a case through each of the target's calls. A known issue is an expected failure."""
    outdir = next(
        path.parent.parent
        for path in (item.path for item in request.session.items)
        if (path.parent / "index.json").is_file()
    )
    folder, sources = workspace.remembered(Layout(outdir))
    with ExitStack() as stack:
        stack.enter_context(chdir(folder))
        try:
            plan = load(sources)
            name = request.config.getoption("--target") or next(iter(plan.targets))
            target = prepare.ready(plan, name)
        except UserError as error:
            pytest.exit(f"opgate: {error}", pytest.ExitCode.USAGE_ERROR)
        session = stack.enter_context(Session(plan, target))
        runner = cache(lambda op: Runner(session, op, request.config.getoption("--call")))
        foreign = cache(lambda op: foreign_ids(plan, target, op))

        def run(case: Case) -> None:
            if case.op not in target.library.bindings:
                pytest.skip(f"{name} has no binding for {case.op}")
            if case.id in foreign(case.op):
                pytest.skip("it is another library's case")
            records = list(runner(case.op).run([case]))
            if bad := [describe(one, replay_flags(plan)) for one in records if one.bad]:
                pytest.fail("\n".join(bad), pytrace=False)
            if known := [issue for one in records for issue in one.issues]:
                pytest.xfail(f"known issue: {', '.join(known)}")
            if not any(one.ran for one in records):
                pytest.skip(records[0].message if records else f"not bound for {case.dtypes}")

        yield run
