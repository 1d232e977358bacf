"""A mistake stops the real run before any work, with a message and no traceback."""

import pytest


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("seed: 1", ["opps=exp"], "--config: opps: unknown key 'opps'; did you mean 'ops'"),
        ("seed: 1\nseed: 2", [], "my.yaml:2: duplicate key 'seed'"),
    ],
)
def test_snakemake_stops_before_any_work(project, text, settings, message):
    project.write("my.yaml", text)
    run = project.snakemake("report", "--configfile", "my.yaml", "--config", "seed=1", *settings)
    assert message in run.expect(2).output
    assert not project.results.exists()


@pytest.mark.parametrize("words", [["--configfile", "my.yaml"], ["--configfile=my.yaml"]])
def test_opgate_run_places_an_error_that_snakemake_would_not(project, words):
    project.write("my.yaml", "seed: 1\ntargets:\n\tmine: {}\n")
    assert "my.yaml:3: " in project.opgate("run", *words).expect(2).output


def test_a_windows_file_gets_through_snakemakes_own_reader(project):
    project.python_library()
    text = "builds: {}\ntargets:\n  toy: {library: toy, python: python}\n"
    text += "matrix:\n  abs: {shapes: [(2, 13), 0x13], dtypes: [FP32]}\n"
    (project.folder / "my.yaml").write_text(text, "utf-8-sig", newline="\r\n")
    run = project.snakemake("report", "--configfile", "my.yaml", "--config", "ops=abs").expect(0)
    assert {"abs[float32,2x13,normal]", "abs[float32,0x13,normal]"} <= {
        record["case"] for record in run.select(status="passed")
    }
