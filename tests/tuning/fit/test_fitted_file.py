"""Loading a fitted file, and what it then answers."""

import json
import pickle
from pathlib import Path

import attrs
import pytest

from command import run
from conv_cases import spelt_out
from kernelpick import (
    Conv,
    Gemm,
    GemmConfig,
    Layer,
    LayerKernel,
    PluginError,
    Selector,
    Target,
    TiledGemm,
    hookimpl,
)
from kernelpick.explain import unmet_needs
from kernelpick.questions.fields import Whole
from kernelpick.questions.kinds import KINDS
from origins import decisions
from problems import random_rows
from processes import python

pytestmark = pytest.mark.slow

VERSION_1 = Path(__file__).with_name("version-1.json")
LAYER = spelt_out(layout="nchw", size=56, channels=64, kernel=3)
TINY = {"in_h": 10, "in_w": 10, "in_c": 100, "out_c": 100, "kernel_h": 1, "kernel_w": 1}
LARGE, SMALL = "f32-nchw/large", "f32-nchw/small"


def conv(**changes):
    return Conv(**LAYER | changes)


@pytest.fixture(scope="module")
def selector():
    return Selector("mali-g76", plugins=[VERSION_1])


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        pytest.param({}, f"{LARGE}/winograd", id="first-choice"),
        pytest.param({"stride_h": 2, "stride_w": 2}, f"{LARGE}/gemm", id="cannot-run"),
        pytest.param({"kernel_h": 5, "kernel_w": 5}, f"{LARGE}/gemm", id="needs-fast-math"),
        pytest.param({"in_h": 14}, f"{LARGE}/winograd", id="at-the-limit"),
        pytest.param({"in_h": 13}, f"{LARGE}/gemm", id="past-the-limit"),
        pytest.param(TINY, f"{SMALL}/direct", id="at-the-threshold"),
        pytest.param(TINY | {"out_c": 101}, f"{LARGE}/gemm", id="past-the-threshold"),
        pytest.param({"in_c": 512}, f"{LARGE}/winograd", id="greatest-size"),
        pytest.param({"in_c": 513}, None, id="too-large"),
        pytest.param({"out_c": 7}, None, id="too-small"),
        pytest.param({"batch": 2}, None, id="other-batch"),
        pytest.param({"dtype": "f16"}, None, id="other-type"),
        pytest.param({"layout": "nhwc"}, None, id="other-layout"),
        pytest.param({"fast_math": True}, None, id="other-flag"),
    ],
)
def test_a_version_1_file_answers(selector, changes, rule):
    problem = conv(**changes)
    (decision,) = decisions(selector, "conv", [problem])
    if rule is None:
        assert decision == Selector("mali-g76").select_conv_method(problem)
    else:
        assert (decision.plugin, decision.rule) == ("version-1", rule)
        assert decision.answer == rule.rpartition("/")[2]


@hookimpl
def register_targets():
    return [
        Target("acme-x1", like="g76"),
        Target("acme-x2", like="acme-x1"),
        Target("acme-y1", like="mali-g77"),
        Target("acme-z1", like="g715"),
    ]


@pytest.mark.parametrize(
    ("target", "applies"),
    [("g76", True), ("acme-x1", True), ("acme-x2", True), ("g52", False), ("acme-y1", False)],
)
def test_it_applies_to_its_target_and_those_like_it(target, applies):
    decision = Selector(target, plugins=[register_targets, VERSION_1]).select_conv_method(conv())
    assert (decision.plugin == "version-1") is applies


def test_a_layer_follows_it_and_a_selector_with_it_pickles(selector):
    copy = pickle.loads(pickle.dumps(selector))
    decision = copy.select_layer_kernel(Layer(op="conv", **LAYER | TINY))
    assert (decision.answer.method, decision.plugin) == ("direct", "version-1")


def test_loading_needs_neither_numpy_nor_scikit_learn():
    script = (
        "import sys; from kernelpick import Conv, Selector\n"
        f"print(Selector('g76', plugins=[sys.argv[1]]).select('conv', Conv(**{LAYER})).plugin)\n"
        "print({'numpy', 'sklearn'} & set(sys.modules))"
    )
    output = python("-c", script, VERSION_1)
    assert output == "version-1\nset()\n"


def always(folder, kind, target, answer, rows):
    """A file that names one answer throughout the range of some problems."""
    measured = {}
    for name, spec in KINDS[kind].inputs.items():
        values = sorted({row[name] for row in rows})
        measured[name] = [values[0], values[-1]] if isinstance(spec, Whole) else values
    plain = answer if isinstance(answer, str) else attrs.asdict(answer)
    rules = [{"name": "all", "when": [], "use": [plain], "why": ""}]
    groups = [{"name": "all", "range": measured, "limits": [], "rules": rules}]
    path = folder / "always.json"
    head = {"format": "kernelpick-rules", "version": 1, "kind": kind, "target": target}
    path.write_text(json.dumps(head | {"groups": groups}))
    return path


IMAGE = GemmConfig(4, 4, 4, rhs_transpose=True, export_to_cl_image=True)


@pytest.mark.parametrize("narrow", [False, True], ids=["all-types", "f32"])
@pytest.mark.parametrize(
    ("kind", "target", "release", "answer"),
    [
        ("conv", "mali-g76", None, "winograd"),
        ("conv", "mali-t800", "20.05", "direct"),
        ("conv", "neoverse-n1", None, "winograd"),
        ("gemm-config", "mali-g76", None, IMAGE),
        ("gemm-config", "mali-g715", None, IMAGE),
        ("matmul", "mali-g715", None, "native_mmul_fp"),
    ],
)
def test_an_answer_is_picked_just_where_it_can_run(tmp_path, kind, target, release, answer, narrow):
    rows = [row | {"dtype": "f32"} if narrow else row for row in random_rows(kind, 150)]
    stock = Selector(target, release)
    fitted = Selector(target, release, [always(tmp_path, kind, target, answer, rows)])
    problems = [KINDS[kind].read_problem(row) for row in rows]
    runs = [not unmet_needs(stock, kind, problem, answer) for problem in problems]
    assert set(runs) == {True, False}
    assert [fitted.select(kind, problem).plugin == "always" for problem in problems] == runs
    columns = fitted.batch(kind, **{name: [row[name] for row in rows] for name in rows[0]})
    assert (columns["plugin"] == "always").tolist() == runs


@pytest.mark.parametrize(
    ("target", "answer", "dtype", "m", "k", "picked"),
    [
        # The G715 gives f32 the MMUL kernel's block sizes above 64 rows, where 4 divides k.
        ("g715", "reshaped_only_rhs", "f32", 64, 64, True),
        ("g715", "reshaped_only_rhs", "f32", 65, 64, False),
        ("g715", "reshaped_only_rhs", "f32", 65, 63, True),
        ("g715", "reshaped_only_rhs_mmul", "f32", 64, 64, False),
        ("g715", "reshaped_only_rhs_mmul", "f32", 65, 64, True),
        ("g715", "reshaped_only_rhs_mmul", "f32", 65, 63, False),
        ("g715", "reshaped_only_rhs_mmul", "f16", 65, 64, False),
        ("g715", "reshaped_only_rhs_mmul", "qasymm8", 65, 64, False),
        ("g715", "native", "f32", 65, 64, True),
        ("g76", "reshaped_only_rhs_mmul", "f32", 65, 64, False),
        ("g76", "reshaped", "qasymm8", 65, 64, False),
        ("acme-z1", "reshaped_only_rhs", "f32", 65, 64, False),
        ("g710", "reshaped_only_rhs", "f16", 65, 64, True),
        # The G78 forces an image, which these weights are too deep for.
        ("g78", "reshaped", "f32", 6, 64, True),
        ("g78", "reshaped", "f32", 6, 140_000, False),
    ],
)
def test_a_kernel_type_is_picked_just_where_its_layer_runs(
    tmp_path, target, answer, dtype, m, k, picked
):
    @hookimpl
    def select_gemm_kernel(problem):
        return answer

    sizes = {"m": m, "n": 44, "k": k, "dtype": dtype}
    corners = [attrs.asdict(Gemm(m=x, n=x, k=x * x, dtype=dtype)) for x in (1, 400)]
    fitted = Selector(
        target, plugins=[register_targets, always(tmp_path, "gemm", target, answer, corners)]
    )
    assert (fitted.select_gemm_kernel(Gemm(**sizes)).plugin == "always") is picked
    assert (fitted.batch("gemm", **sizes | {"m": [m]})["plugin"][0] == "always") == picked
    forced = Selector(target, plugins=[register_targets, select_gemm_kernel])
    assert (forced.select_layer_kernel(Layer(op="fc", **sizes)).answer != "unsupported") is picked


@pytest.mark.parametrize(("n", "h0"), [(64, 8), (16, 4), (2, 1)])
def test_h0_shrinks_to_the_matrix(tmp_path, n, h0):
    rows = [
        {"kernel": "reshaped_only_rhs", "m": 8, "n": size, "k": 8, "b": 1, "dtype": "f32"}
        for size in (1, 64)
    ]
    path = always(tmp_path, "gemm-config", "g76", GemmConfig(2, 4, 4, h0=8), rows)
    decision = Selector("g76", plugins=[path]).configure_reshaped(TiledGemm(**rows[0] | {"n": n}))
    assert decision.answer == GemmConfig(2, 4, 4, h0=h0)


def test_a_layer_answer_is_guarded_by_its_method(tmp_path):
    layers = [Layer(op="conv", stride_h=stride, **LAYER) for stride in (1, 2)]
    path = always(tmp_path, "layer", "g76", LayerKernel("winograd"), [*map(attrs.asdict, layers)])
    fitted = Selector("g76", plugins=[path])
    assert [fitted.select("layer", layer).plugin for layer in layers] == ["always", "default"]


def test_a_cpu_file_is_refused_without_the_tables_that_guard_it(tmp_path, monkeypatch):
    path = always(tmp_path, "conv", "neoverse-n1", "winograd", [attrs.asdict(conv())])
    monkeypatch.setenv("KERNELPICK_DISABLE", "cpu-neon-sve")
    with pytest.raises(PluginError, match="install kernelpick-cpu-neon-sve"):
        Selector("neoverse-n1", plugins=[path]).select_conv_method(conv())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1,', '"version": 2, "new": 0,', "version 2, but this kernelpick reads up to"),
        ('"version": 1', '"version": true', "version must be a whole number"),
        ("kernelpick-rules", "other", "not a file from `kernelpick fit`"),
        ('"conv"', '"con"', "Did you mean conv?"),
        ('"limits"', '"limit"', "groups[0]: unknown key 'limit'. Did you mean limits?"),
        ('"in_c": [3, 512],', "", "groups[0].range: in_c must be given"),
        ("[3, 512]", "[512, 3]", "groups[0].range: in_c must be [least, greatest]"),
        ('["f32"]', '["f33"]', "groups[0].range.dtype[0]: dtype cannot be 'f33'"),
        ('"answer": "winograd"', '"answer": 3', "groups[0].limits[0].answer: method cannot be 3"),
        ("conv_macs > 1000000", "print(1)", "groups[0].rules[1].when[0]: a condition reads like"),
        ("conv_macs > 1000000", "m > 1", "conv has no feature 'm'"),
        ('"direct", ', '"unsupported", ', "rules[0].use[0]: unsupported is not something that"),
        ('"direct", "gemm"', "", "rules[0].use: it must be a list of 1 to 8 items"),
        ('"direct", "gemm"', '"gemm", "gemm"', "use lists an answer twice"),
        ('"small"', '"large"', "two rules have the name large"),
        ('"small"', '"=1/2"', "name takes letters"),
        ("a made-up reason", "\\u001b[2J", ".why: it must be one line"),
        ("[false]", "[" * 20 + "]" * 20, "nested more than 16 deep"),
        ("[false]", "[false", "line 29, column 7: not valid JSON"),
        pytest.param("[false]", "[false]" + " " * 2**23, "too large", id="too-large"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, old, new, message):
    path = tmp_path / "bad.json"
    path.write_text(VERSION_1.read_text().replace(old, new))
    result = run("plan", "resnet50", "--target", "g76", "--plugin", path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert str(path) in result.stderr
    assert message in result.stderr
    assert ".py" not in result.stderr
