"""What people write in config files: spellings that just work, and mistakes that are named."""

from functools import cache

import pytest
import yaml
from harness import ROOT, catalog
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from opgate.config.load import load
from opgate.config.plan import Sources
from opgate.errors import UserError
from opgate.library import load as libraries

LOAD_ONCE = cache(libraries.load)  # the shipped libraries are large, and no test changes them
TOY = "builds: {}\ntargets:\n  toy:\n    library: toy\n    python: python3\n"


@pytest.fixture
def plan_of(project, monkeypatch):
    """Loads a config file's text, in a folder that has the Python library `toy`."""
    project.python_library(options=["block"])
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(libraries, "load", LOAD_ONCE)

    def plan(text, **overrides):
        (project.folder / "my.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(Sources(["my.yaml"], overrides))

    return plan


@pytest.mark.parametrize(
    ("text", "place", "advice"),
    [
        ("seed: 1\nteir: quick\n", "my.yaml:2: teir", "did you mean 'tier'"),
        ("tier: quik\n", "my.yaml:1: tier", "did you mean 'quick'"),
        ("seed: -1\n", "my.yaml:1: seed", "at least 0"),
        ("seed: 1.5\n", "my.yaml:1: seed", "integer"),
        (
            "seed: 1\nops: abs\nseed: 2\n",
            "my.yaml:3",
            "duplicate key 'seed', first given on line 1",
        ),
        ("ops: [abs, sqrtt]\n", "my.yaml:1: ops", "did you mean 'sqrt'"),
        ("ops: zz*\n", "my.yaml:1: ops", "matches nothing"),
        ("ops: []\n", "my.yaml:1: ops", "selects no operator"),
        ("ops: *norm\n", "my.yaml:1", "quote it if it is a glob"),
        (f"{TOY}only: tyo\n", "my.yaml:6: only", "did you mean 'toy'"),
        (f"{TOY}ops: exp\n", "my.yaml:6: ops", "selects no case"),
        (f"{TOY}dtypes: int8\n", "my.yaml:6: dtypes", "selects no case"),
        ("dtypes: flaot32\n", "my.yaml:1: dtypes", "did you mean 'float32'"),
        ("dtypes: float\n", "my.yaml:1: dtypes", "write float32 or float64"),
        ("dtypes: []\n", "my.yaml:1: dtypes", "selects no case"),
        ("matrix:\n  unray: {shapes: [[2]]}\n", "my.yaml:2: matrix.unray", "did you mean 'unary'"),
        ("matrix:\n  exp:\n    shape: [[2]]\n", "my.yaml:3: matrix.exp.shape", "'shapes'"),
        ("matrix:\n  exp: {shapes: [2, 3]}\n", "matrix.exp.shapes", "one shape or 2?"),
        ("matrix:\n  exp: {shapes: [[2, -3]]}\n", "matrix.exp.shapes", "is not a shape"),
        ("matrix:\n  exp: {dtypes: [bool]}\n", "matrix.exp.dtypes", "not defined on bool"),
        ("builds:\n  b: {library: native, toolchain: gxx}\n", "my.yaml:2: builds.b", "'gcc'"),
        ("builds:\n  b: {library: native, flavour: opnmp}\n", "builds.b.flavour", "'openmp'"),
        ("builds:\n  b: {library: natvie}\n", "builds.b.library", "did you mean 'native'"),
        ("builds:\n  b: {toolchain: gcc}\n", "builds.b.library", "is required"),
        ("builds:\n  b: {library: native}\n", "my.yaml:1: builds", "give `targets` too"),
        ("targets:\n  t: {build: hots}\n", "my.yaml:2: targets.t.build", "did you mean 'host'"),
        ("targets:\n  t: {biuld: host}\n", "targets.t.biuld", "did you mean 'build'"),
        ("targets:\n  t: {build: host, device: gpu}\n", "targets.t.device", "no `cuda` compiler"),
        ("targets:\n  t: {build: host, device: tpu}\n", "targets.t.device", "cpu, gpu or gpu:N"),
        ("targets:\n  t: {library: native}\n", "targets.t.library", "add it to `builds`"),
        ("targets:\n  a/b: {build: host}\n", "targets.a/b", "cannot be a name"),
        ("targets:\n  t: {build: host}\n  T: {build: host}\n", "targets.T", "already a target"),
        ("targets: {}\n", "my.yaml:1: targets", "at least one target"),
        ("targets: [native]\n", "my.yaml:1: targets", "should be a mapping"),
        ("targets:\n  t: {library: mxnet, libmxnet: no.so}\n", "t.libmxnet", "no file no.so"),
        ("targets:\n  t: {library: mxnet, extension: {build: hots}}\n", "t.extension", "'host'"),
        ("targets:\n  t: {library: mxnet-extension}\n", "targets.t", "needs the key `extension`"),
        ("targets:\n  t: {library: toy, packages: dist/no.whl}\n", "t.packages", "no package at"),
        ("targets:\n  t: {library: toy, packages: mxnet=1.9}\n", "t.packages", "mxnet=1.9"),
        (f"{TOY}    timeout: 0\n", "my.yaml:6: targets.toy.timeout", "at least"),
        (f"{TOY}    timeout: soon\n", "my.yaml:6: targets.toy.timeout", "not a number"),
        (f"{TOY}    required: maybe\n", "my.yaml:6: targets.toy.required", "boolean"),
        (f"{TOY}    options: {{blok: 3}}\n", "targets.toy.options.blok", "did you mean 'block'"),
        (f"{TOY}    file: no.yaml\n", "my.yaml:6: targets.toy.file", "there is no file"),
        (f"{TOY}    variants: {{v: {{ops: exp}}}}\n", "variants.v.ops", "binds none of these"),
        (f"{TOY}    env: {{A=B: c}}\n", "targets.toy.env", "cannot be the name of a variable"),
        ("outdir: my.yaml\n", "my.yaml:1: outdir", "is a file"),
        ("targets:\n\tt: {}\n", "my.yaml:2", "indent with spaces"),
        ("# nothing yet\n", "my.yaml", "holds no settings"),
        ("seed:\xa01\nops: abs\n", "my.yaml:2", "a plain space after each key's colon"),
        ("seed:1\n", "my.yaml", "a space after the colon"),
        ("seed: 1\n---\nseed: 2\n", "my.yaml:3", "a second YAML document"),
        (b"outdir: r\xe9sultats\n", "my.yaml", "save it as UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_place(plan_of, text, place, advice):
    with pytest.raises(UserError) as raised:
        plan_of(text)
    assert place in str(raised.value) and advice in str(raised.value)


@pytest.mark.parametrize(
    ("written", "shapes"),
    [
        ("[2x13]", [(2, 13)]),
        ("2x13", [(2, 13)]),
        ("[0x13]", [(0, 13)]),
        ("[(2, 13), (17,)]", [(2, 13), (17,)]),
        ("['(2, 13)', 17]", [(2, 13), (17,)]),
        ("(2, 13)", [(2, 13)]),
        ("[[2, 13], 3 x 2 X 13]", [(2, 13), (3, 2, 13)]),
    ],
)
def test_shapes_add_to_the_shipped_ones(plan_of, written, shapes):
    target, *_ = plan_of(f"matrix:\n  exp:\n    shapes: {written}\n").targets.values()
    assert target.matrices["exp"].shapes == [*catalog.operator("exp").shapes, *shapes]


@pytest.mark.parametrize("written", ["[fp16, FP32]", "half,f32", "np.float16 torch.float32"])
def test_dtypes_have_their_usual_spellings(plan_of, written):
    assert plan_of(f"dtypes: {written}").dtypes == ["float16", "float32"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_the_same(plan_of, encoding):
    text = f"{TOY}    timeout: 1e-3\n    device: CUDA:1\n    required: No\nseed: 1e3\n"
    plan = plan_of(text.replace("\n", "\r\n").encode(encoding))
    toy = plan.targets["toy"]
    assert (plan.seed, toy.timeout, toy.device, toy.required) == (1000, 0.001, "gpu:1", False)


def test_values_for_other_programs_stay_as_written(plan_of):
    plan = plan_of(f"{TOY}    env: {{A: 1.10, B: OFF, C: 010, D: }}\n")
    assert plan.targets["toy"].tuning.env == {"A": "1.10", "B": "OFF", "C": "010", "D": ""}


def test_targets_replace_the_shipped_ones_and_the_command_line_comes_last(plan_of):
    assert {"native", "mxnet"} <= plan_of("seed: 1").targets.keys()
    plan = plan_of(f"{TOY}seed: 1\nops: abs\n", seed=2, ops="sqrt,negative")
    assert (list(plan.targets), plan.seed, set(plan.ops)) == (["toy"], 2, {"sqrt", "negative"})


def test_toolchains_are_crossed_with_flavours(plan_of):
    plan = plan_of(
        "flavours: {fast: {cxxflags: -O2, cmake: {A: flavour, B: flavour}}}\n"
        "builds:\n"
        "  b: {library: native, toolchain: [gcc, asan], flavour: [serial, fast], cmake: {B: own}}\n"
        "targets: {t: {build: b-asan-*}}\n"
    )
    assert list(plan.builds) == ["b-gcc-serial", "b-gcc-fast", "b-asan-serial", "b-asan-fast"]
    assert list(plan.targets) == ["t-b-asan-serial", "t-b-asan-fast"]
    settings = plan.builds["b-asan-fast"].settings
    assert settings.cxxflags.startswith("-fsanitize") and settings.cxxflags.endswith(" -O2")
    assert (settings.cmake["A"], settings.cmake["B"]) == ("flavour", "own")


def test_a_mistake_in_a_schedule_is_placed_in_that_file(plan_of, project):
    project.write("schedule.yaml", "options: {block: 3}\nper_op:\n  sqrtt: {options: {block: 1}}\n")
    with pytest.raises(UserError, match=r"schedule\.yaml:3: per_op\.sqrtt: .*'sqrt'"):
        plan_of(f"{TOY}    file: schedule.yaml\n")


def test_an_empty_schedule_is_refused(plan_of, project):
    project.write("schedule.yaml", "")
    with pytest.raises(UserError, match=r"schedule\.yaml: holds no settings"):
        plan_of(f"{TOY}    file: schedule.yaml\n")


@pytest.mark.usefixtures("plan_of")
def test_the_matrix_has_mxnet_with_and_without_onednn(monkeypatch):
    monkeypatch.chdir(ROOT)
    targets = load(Sources(["configs/matrix.yaml"])).targets
    assert targets["mxnet"].tuning.options == {}
    assert targets["mxnet-no-onednn"].tuning.options == {"onednn": "off"}
    assert {"sum", "exp"} & {*targets["mxnet-no-onednn"].ops} == {"sum"}


def test_bfloat16_is_in_no_matrix_unless_a_library_names_it():
    plan = load(Sources([], {"matrix": {"all": {"dtypes": ["bfloat16"]}}}))
    mxnet, native = (plan.targets[name].matrices for name in ("mxnet", "native"))
    assert not any("bfloat16" in one.dtypes for one in (*mxnet.values(), native["exp"]))
    assert "bfloat16" in native["attention"].dtypes


seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
keys = st.sampled_from(
    ["seed", "tier", "ops", "only", "dtypes", "matrix", "builds", "targets", "toy", "exp", "all"]
) | st.sampled_from(["library", "build", "python", "device", "timeout", "env", "shapes", "long"])
documents = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | keys,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)


@seeded
@given(st.dictionaries(keys, documents, min_size=1, max_size=2).map(yaml.dump) | st.binary())
def test_any_file_gives_a_plan_or_a_message_that_names_it(plan_of, text):
    try:
        assert plan_of(text).targets
    except UserError as error:
        assert ".yaml" in str(error)


@seeded
@given(
    st.integers(0, 2**31),
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_values_survive_every_way_of_saving_them(plan_of, seed, text, encoding, line_break, flow):
    data = yaml.safe_load(TOY) | {"seed": seed}
    data["targets"]["toy"]["env"] = {"A": text}
    saved = yaml.dump(data, default_flow_style=flow, line_break=line_break, default_style='"')
    plan = plan_of(saved.replace("!!int ", "").encode(encoding))
    assert (plan.seed, plan.targets["toy"].tuning.env) == (seed, {"A": text})
