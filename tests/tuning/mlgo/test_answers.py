"""What ACL does with a loaded file. Expected values come from ClGemm and its quantized twin."""

import random

import pytest

from command import run
from kernelpick import Gemm, GemmConfig, Layer, Selector, TiledGemm
from kernelpick.rules.expr import subexpressions
from kernelpick.rules.walk import paths
from mlgo_files import ladder, mlgo_text, one_test
from origins import decisions

ONLY_RHS = "gemm-config-reshaped-only-rhs"


@pytest.fixture
def load(tmp_path):
    def selector(*trees, target="g76", release=None):
        path = tmp_path / "file.mlgo"
        path.write_text(mlgo_text(*trees))
        return Selector(target, release, [path])

    return selector


def decide(selector, kind, problem):
    return decisions(selector, kind, [problem])[0]


@pytest.mark.parametrize(
    ("test", "holds", "fails"),
    [
        ("m < 8.0", (7, 1, 1), (8, 1, 1)),
        ("n <= 8.5", (1, 8, 1), (1, 9, 1)),
        ("k > 8.0", (1, 1, 9), (1, 1, 8)),
        ("b >= 2.0", (1, 1, 1, 2), (1, 1, 1, 1)),
        ("m == 10.00005", (10, 1, 1), (11, 1, 1)),
        ("m <= 16777216.0", (2**24 + 1, 1, 1), (2**24 + 2, 1, 1)),
        ("r_mn == 0.3333", (1, 3, 1), (3335, 10000, 1)),
        ("r_mk <= 0.1", (1, 1, 10), (1, 1, 9)),
        ("r_nk > 2.0", (1, 5, 2), (1, 4, 2)),
        ("r_mnk >= 20.0", (10, 4, 8), (10, 4, 7)),
        ("workload <= 3.0", (3, 10, 99, 2), (61, 1, 1)),
    ],
)
def test_each_feature_on_each_side_of_a_threshold(load, test, holds, fails):
    selector = load(("g76", "f32", "gemm-type", one_test(test)))
    yes, no = (decide(selector, "gemm", Gemm(*shape)) for shape in (holds, fails))
    assert (yes.plugin, yes.answer) == ("file", "reshaped")
    assert (no.plugin, no.answer) == ("file", "reshaped_only_rhs")


def test_a_decision_names_the_tests_and_the_line(load):
    selector = load(("g76", "f16", "gemm-type", one_test("r_mn >= 2.5")))
    decision = selector.select_gemm_kernel(Gemm(1, 1, 1, dtype="f16"))
    assert decision.rule == "f16-type/r_mn<2.5"
    assert decision.reason == "leaf 2, on line 11 of the .mlgo file"


TYPES = {
    "float": ("g76", "f32", "reshaped", "g76", None, {}, True),
    "other-gpu": ("g71", "f32", "reshaped", "g76", None, {}, False),
    "architecture-is-no-wildcard": ("bifrost", "f32", "reshaped", "g76", None, {}, False),
    "upper-case": ("G76", "f32", "reshaped", "g76", None, {}, False),
    "g720": ("g720", "f32", "reshaped", "g720", None, {}, True),
    "g31-unnamed": ("g31", "f32", "reshaped", "g31", "22.05", {}, False),
    "g31-named": ("g31", "f32", "reshaped", "g31", "22.08", {}, True),
    "before-the-format": ("g76", "f32", "reshaped", "g76", "20.11", {}, False),
    "first-release": ("g76", "f32", "reshaped", "g76", "21.02", {}, True),
    "other-type": ("g76", "f32", "reshaped", "g76", None, {"dtype": "f16"}, False),
    "float-native": ("g76", "f32", "native", "g76", None, {}, False),
    "float-changing": ("g76", "f32", "reshaped", "g76", "21.08", {"rhs_constant": 0}, False),
    "float-changing-early": ("g76", "f32", "reshaped", "g76", "21.05", {"rhs_constant": 0}, True),
    "quantized-native": ("g76", "qasymm8", "native", "g76", None, {}, True),
    "quantized-reshaped": ("g76", "qasymm8", "reshaped", "g76", None, {}, False),
    "quantized-changing": ("g76", "qasymm8", "native", "g76", None, {"rhs_constant": 0}, True),
    "signed": ("g76", "qasymm8", "native", "g76", None, {"dtype": "qasymm8_signed"}, False),
}


@pytest.mark.parametrize(
    ("gpu", "dtype", "leaf", "target", "release", "fields", "taken"), TYPES.values(), ids=TYPES
)
def test_where_acl_takes_a_kernel_type(load, gpu, dtype, leaf, target, release, fields, taken):
    tree = (gpu, dtype, "gemm-type", [f"l, 0, gemm-type, {leaf}"])
    problem = Gemm(32, 32, 32, **{"dtype": dtype} | fields)
    decision = decide(load(tree, target=target, release=release), "gemm", problem)
    if taken:
        assert (decision.plugin, decision.answer) == ("file", leaf)
    else:
        assert decision == Selector(target, release).select_gemm_kernel(problem)


def rhs(m0, n0, k0, h0=1, **flags):
    return GemmConfig(m0, n0, k0, h0=h0, rhs_transpose=True, **flags)


BLOCKS = {
    "as-listed": ("only-rhs", "f32", "2,4,8,3,1,1,0", {}, rhs(2, 4, 8, 3, rhs_interleave=True)),
    "h0-shrinks": ("only-rhs", "f32", "2,4,8,16,0,1,0", {"n": 23}, rhs(2, 4, 8, 5)),
    "h0-whole-row": ("only-rhs", "f32", "2,4,8,0,0,1,0", {}, rhs(2, 4, 8, 16)),
    "h0-zero-early": ("only-rhs", "f32", "2,4,8,0,0,1,0", {"release": "23.02"}, rhs(2, 4, 8)),
    "any-number-is-true": ("only-rhs", "f32", "2,4,8,1,0,7,0", {}, rhs(2, 4, 8)),
    "v0-shrinks": (
        "reshaped",
        "f16",
        "4,8,2,16,2,1,0,0,0",
        {"m": 13},
        GemmConfig(4, 8, 2, 3, 2, lhs_interleave=True, lhs_transpose=True),
    ),
    "native": ("native", "qasymm8", "3,2,8", {}, GemmConfig(3, 2, 8)),
    "native-n0-unchecked": ("native", "qasymm8", "3,32,8", {}, GemmConfig(3, 32, 8)),
    "signed": ("native", "qasymm8", "3,2,8", {"dtype": "qasymm8_signed"}, GemmConfig(3, 2, 8)),
    "quantized-untransposed": (
        "only-rhs",
        "qasymm8",
        "2,4,8,1,0,0,0",
        {},
        GemmConfig(2, 4, 8, lhs_transpose=True),
    ),
    "float-native": ("native", "f32", "3,2,8", {}, None),
    "quantized-reshaped": ("reshaped", "qasymm8", "4,4,4,1,1,0,0,1,0", {}, None),
    "m0-too-large": ("only-rhs", "f32", "9,4,8,1,0,1,0", {}, None),
    "n0-no-vector": ("only-rhs", "f32", "2,5,8,1,0,1,0", {}, None),
    "k0-one": ("only-rhs", "f32", "2,4,1,1,0,0,0", {}, None),
    "reshaped-one-row": ("reshaped", "f32", "1,4,4,1,1,0,0,1,0", {}, None),
    "zero": ("only-rhs", "f32", "0,4,8,1,0,1,0", {}, "unknown"),
    "widest-image": (
        "only-rhs",
        "f32",
        "2,4,4,1,0,1,1",
        {"k": 65536},
        rhs(2, 4, 4, export_to_cl_image=True),
    ),
    "image-too-wide": ("only-rhs", "f32", "2,4,4,1,0,1,1", {"k": 65537}, None),
    "no-images": ("only-rhs", "f32", "2,4,4,1,0,1,1", {"target": "t800"}, None),
    "mmul-shape": ("only-rhs", "f32", "2,4,8,1,0,1,0", {"target": "g715", "m": 65}, None),
    "not-mmul-shape": ("only-rhs", "f32", "2,4,8,1,0,1,0", {"target": "g715"}, rhs(2, 4, 8)),
}


@pytest.mark.parametrize(("kernel", "dtype", "leaf", "case", "answer"), BLOCKS.values(), ids=BLOCKS)
def test_block_sizes(load, kernel, dtype, leaf, case, answer):
    kernel = kernel.replace("only", "reshaped-only")
    fields = {"kernel": kernel.replace("-", "_"), "m": 64, "n": 64, "k": 64, "dtype": dtype} | case
    target, release = fields.pop("target", "g76"), fields.pop("release", None)
    tree = (target, dtype, f"gemm-config-{kernel}", [f"l, 0, gemm-config-{kernel}, [{leaf}]"])
    problem = TiledGemm(**fields)
    decision = decide(load(tree, target=target, release=release), "gemm-config", problem)
    if answer is None:
        assert decision == Selector(target, release).configure_reshaped(problem)
    else:
        assert (decision.plugin, decision.answer) == ("file", answer)


def test_an_ignored_leaf_says_why(load):
    selector = load(("g76", "f32", "gemm-type", one_test("m <= 8.0", yes="native")))
    table = selector.chain("gemm").sources[0].table
    parts = subexpressions(*(path[-1].when for path in paths(table)))
    assert [part.about for part in parts if part.op == "need"] == [
        "ACL ignores leaf 1, on line 10 of the .mlgo file: "
        "float GEMM does not take the kernel type native from a file"
    ]


def test_check_finds_an_ignored_leaf(tmp_path):
    path = tmp_path / "file.mlgo"
    path.write_text(mlgo_text(("g76", "f32", "gemm-type", one_test("m <= 8.0", yes="native"))))
    result = run("check", path)
    assert result.exit_code == 1
    assert "f32-type/m<=8-ignored" in result.stdout


def test_a_type_tree_alone_breaks_layers_of_mmul_shape(load):
    tree = ("g715", "f32", "gemm-type", ["l, 0, gemm-type, reshaped-only-rhs"])
    selector = load(tree, target="g715")
    small, large = (selector.select_layer_kernel(Layer(op="fc", m=m, n=64, k=64)) for m in (64, 65))
    assert small.answer.cl_kernel.startswith("gemm_mm_reshaped_only_rhs")
    assert large.answer == "unsupported"


@pytest.mark.parametrize(
    ("target", "release", "rows"), [("g1", None, 48), ("g715", "24.11", 64)], ids=["g1", "old-g715"]
)
def test_the_f16_mmul_kernel_takes_no_block_sizes_from_a_file(load, target, release, rows):
    tree = (target, "f16", ONLY_RHS, [f"l,0,{ONLY_RHS},[2,4,8,1,0,1,0]"])
    selector = load(tree, target=target, release=release)
    layers = (Layer(op="fc", dtype="f16", m=m, n=32, k=64) for m in (rows, rows + 1))
    small, large = (selector.trace("layer", layer).asked[-1].decision for layer in layers)
    assert (small.plugin, small.answer.k0) == ("file", 8)
    assert (large.plugin, large.answer.k0) == ("valhall", 1)


def test_a_file_steers_a_g1_past_the_mmul_kernel_that_it_refuses(load):
    layer = Layer(op="fc", dtype="f16", m=64, n=64, k=64)
    assert Selector("g1").select_layer_kernel(layer).answer == "unsupported"
    selector = load(("g1", "f16", "gemm-type", ["l, 0, gemm-type, reshaped"]), target="g1")
    assert selector.select_layer_kernel(layer).answer.cl_kernel.startswith("gemm_mm_reshaped_lhs")


def test_midgard_native_layers_are_not_guessed(load):
    selector = load(("t800", "f32", ONLY_RHS, [f"l,0,{ONLY_RHS},[2,4,8,1,0,1,0]"]), target="t800")
    row, rows = (selector.select_layer_kernel(Layer(op="fc", m=m, n=64, k=64)) for m in (1, 2))
    assert (row.answer, rows.plugin) == ("unknown", "default")


@pytest.mark.parametrize("kernels", [("reshaped", "reshaped-only-rhs"), ("reshaped", "native")])
def test_the_deepest_tree_that_acl_follows(load, kernels):
    selector = load(("g77", "f32", "gemm-type", [*ladder(1001, kernels)]), target="g77")
    columns = selector.batch("gemm", m=range(1, 1002), n=8, k=8)
    assert list(columns["kernel"]) == ["reshaped", "reshaped_only_rhs"] * 500 + ["reshaped"]
    assert columns["plugin"][999] == ("valhall" if "native" in kernels else "file")
    assert decide(selector, "gemm", Gemm(1001, 8, 8)).reason.startswith("leaf 2001,")


@pytest.mark.parametrize("seed", range(10))
def test_random_trees_reach_the_leaf_that_following_them_does(load, seed):
    rng, nodes, lines = random.Random(seed), {}, []
    leaves = [0]
    for number in range(1, 120, 2):
        parent = leaves.pop(rng.choice([-1, rng.randrange(len(leaves))]))
        nodes[parent] = size, limit, _ = rng.choice("mnk"), rng.randint(1, 20), number
        lines.append(f"b, {parent}, var, {size}, <=, num, {limit}., {number}, {number + 1}")
        leaves += rng.sample([number, number + 1], 2)
    kernels = {leaf: rng.choice(["native", "reshaped"]) for leaf in leaves}
    lines += (f"l, {leaf}, gemm-type, {kernel}" for leaf, kernel in kernels.items())
    selector = load(("g76", "f32", "gemm-type", lines))
    for _ in range(300):
        shape, at = {size: rng.randint(1, 21) for size in "mnk"}, 0
        while at in nodes:
            size, limit, yes = nodes[at]
            at = yes + (shape[size] > limit)
        decision = selector.select_gemm_kernel(Gemm(**shape))
        if kernels[at] == "native":
            assert decision.plugin == "bifrost"
        else:
            assert decision.reason.startswith(f"leaf {at},")
