"""Exported files must make ACL answer as the tables do, or not be written."""

import itertools

import numpy as np
import pytest

from command import run
from kernelpick import GemmConfig, Selector, hookimpl
from kernelpick.quantities import is_f32, m, n
from kernelpick.questions.kinds import KINDS
from kernelpick.rules import Rules, rule, use
from kernelpick.targets.mali import MALI
from kernelpick.tuning.mlgo.exporting import export
from kernelpick.tuning.mlgo.parsing import parse, read_trees
from kernelpick.tuning.mlgo.trees import Branch, Subject
from mlgo_files import ladder, mlgo_text
from plugin_files import hook, write_plugin

pytestmark = pytest.mark.slow

CONDITIONS = """
ONLY_RHS = (kernel == "reshaped_only_rhs") & is_f32
RESHAPED = (kernel == "reshaped") & is_f32
"""
RESHAPED, ONLY_RHS = 'use("reshaped")', 'use("reshaped_only_rhs")'
PLAIN = 'blocks(2, 4, 8, h0=4, transpose="rhs")'
IMAGE = 'blocks(2, 4, 8, transpose="rhs", image=True)'


def plugin(tmp_path, when, then):
    is_config = "blocks(" in then or "GemmConfig" in then
    name = "configure_reshaped" if is_config else "select_gemm_kernel"
    source = hook(f"{name}()", f"Rules(rule('mine', {when}, {then}))")
    return write_plugin(tmp_path / "own.py", CONDITIONS, source)


def shapes(count, trees=(), seed=0):
    """Sizes spread over every scale, a third of them next to a threshold of the trees."""
    rng = np.random.default_rng(seed)
    branches = [node for tree in trees for node in tree.nodes.values() if isinstance(node, Branch)]
    sizes = {}
    for name, most in {"m": 20_000, "n": 10_000, "k": 30_000, "b": 20}.items():
        edges = [int(node.threshold) for node in branches if node.feature == name] or [1]
        near = rng.choice(edges, count) + rng.integers(-1, 2, count)
        spread = np.exp(rng.uniform(0, np.log(most), count)).astype(int)
        sizes[name] = np.where(rng.random(count) < 1 / 3, near, spread).clip(1, most)
    return sizes


def round_trip(target, path, count, plugins=(), release=None):
    """Assert the same answers for every tree of a file, and give the share that it answered."""
    before, after = Selector(target, release, plugins), Selector(target, release, [path])
    trees, shares = read_trees(path), {}
    for tree in trees:
        fields = shapes(count, trees) | {"dtype": tree.dtype}
        kind = "gemm" if tree.subject is Subject.TYPE else "gemm-config"
        if kind == "gemm-config":
            fields["kernel"] = tree.subject.kernel
        want, got = before.batch(kind, **fields), after.batch(kind, **fields)
        for column in KINDS[kind].outputs:
            assert np.array_equal(want[column], got[column]), (tree.dtype, tree.subject, column)
        shares[f"{tree.dtype} {tree.subject}"] = np.mean(got["plugin"] == path.stem)
    return shares


@pytest.mark.parametrize(("target", "trees"), [("g76", 6), ("g52", 6), ("g71", 9)])
def test_export_then_import_gives_the_same_answers_on_100000_problems(tmp_path, target, trees):
    path = tmp_path / "exported.mlgo"
    assert run("export", "-t", target, "--constant-rhs", "-o", path).exit_code == 0
    assert list(round_trip(target, path, 100_000).values()) == [1] * trees


@pytest.mark.parametrize("release", ["21.02", "22.08", None])
def test_a_plain_export_changes_nothing_on_any_gpu(tmp_path, release):
    path = tmp_path / "exported.mlgo"
    for target in ("t800", "g51", "g52", "g76", "g77", "g78") if release else MALI:
        if target not in ("mali-5thgen", "mali-g1"):
            path.write_text(export(Selector(target, release)).text)
            assert round_trip(target, path, 500, release=release)


def test_trees_that_are_left_out_are_named_with_their_rule():
    result = run("export", "--target", "mali-g715")
    assert result.exit_code == 0
    assert ("f32", "gemm-type") not in [(t.dtype, t.subject) for t in parse(result.stdout)]
    assert "Left out f32 gemm-type, so ACL keeps its own rules: rule g715-mmul" in result.stderr


EXACT = {
    "threshold": ("is_f32 & (m < 64)", RESHAPED),
    "either": ("is_float & ((m == 7) | ~n.isin(3, 9) & (k > 100))", RESHAPED),
    "ratio": ("is_f16 & (m / n >= 1 / 3) & (r_nk < double(0.1))", RESHAPED),
    "files-r_mnk": ("is_f16 & (m / (n / k) > 20.0)", RESHAPED),
    "outputs": ("is_f32 & (m * n * b >= 32768)", RESHAPED),
    "outputs-reordered": ("is_f32 & (n * m * b >= 32768)", RESHAPED),
    "outputs-and-workload": ("is_f32 & (m * n * b > 101) & (workload <= 5.25)", RESHAPED),
    "settled-r_mnk": ("is_f32 & (r_mn <= 2.0) & (r_mnk <= 3.0)", RESHAPED),
    "small-remainder": ("is_f32 & (k < 4) & (k % 4 == 2)", RESHAPED),
    "chosen-size": ("is_f32 & (where(b > 2, m, n) * where(is_f16, 2, 3) > 100)", RESHAPED),
    "no-shape-left": ("is_f32 & (n == 1) & (r_mn > 1.2) & (r_mn < 1.8) & (m > 1)", RESHAPED),
    "one-size-arithmetic": ("is_f32 & (ceil_div(n, 4) * 3 < 100)", RESHAPED),
    "product-with-one-row": ("is_f32 & (m == 1) & (m * k > 99)", RESHAPED),
    "computed-name": ("is_f32", 'use(where(b > 2, "reshaped", "reshaped_only_rhs"))'),
    "quantized": ('(dtype == "qasymm8") & (k < 50)', 'use("native")'),
    "over-image-rules": ("RESHAPED & (m < 99)", 'blocks(4, 4, 4, v0=4, h0=2, transpose="lhs")'),
    "whole-row": ("ONLY_RHS & (k < 99)", 'blocks(2, 4, 8, h0=WHOLE_ROW, transpose="rhs")'),
    "fixed-h0": ("ONLY_RHS & (n >= 16)", "use(GemmConfig(2, 4, 8, h0=4, rhs_transpose=True))"),
    "computed-m0": ("ONLY_RHS", 'blocks(minimum(m, 4), 4, 8, h0=2, transpose="rhs")'),
    "bounded-image": (
        "RESHAPED & (n < 999) & (k < 999) & (b < 9)",
        'if_it_fits(blocks(4, 4, 4, h0=2, transpose="lhs", image=True))',
    ),
    "under-mmul": ("is_f32 & (m <= 200)", RESHAPED, "g715"),
    "beside-mmul": ("ONLY_RHS & (m <= 64)", PLAIN, "g715"),
    "over-nearest": ('(kernel == "reshaped_only_rhs") & is_f16 & (m < 9)', PLAIN, "g710"),
    "native-as-built-in": ("is_f32 & (m == 1)", 'use("native")', "t800"),
}


@pytest.mark.parametrize("case", EXACT.values(), ids=EXACT)
def test_own_rules_are_written_exactly_over_the_built_in_ones(tmp_path, case):
    when, then, target = (*case, "g76")[:3]
    own, path = plugin(tmp_path, when, then), tmp_path / "exported.mlgo"
    result = run("export", own, "--target", target, "--output", path)
    assert result.exit_code == 0, result.stderr
    stock = export(Selector(target)).text
    assert path.read_text() != stock
    round_trip(target, path, 5000, [own])


REFUSED = {
    "divisibility": ("is_f32 & (k % 4 == 0)", RESHAPED, "tests divisibility"),
    "built-in-r_mnk": ("is_f32 & (r_mnk > 2.0)", RESHAPED, "m / (n / k)"),
    "two-sizes": ("is_f32 & (m > n)", RESHAPED, "depends on m and n at once"),
    "divisor": ("is_f32 & (100 / (n - 5) > 3)", RESHAPED, "divisor of `100 / (n - 5)`"),
    "other-shape": (
        'ONLY_RHS & (ask("gemm", m=n, n=m, k=k).kernel == "reshaped")',
        PLAIN,
        "asks another hook",
    ),
    "past-float32": ("is_f32 & (m > 2**24)", RESHAPED, "cannot tell 16777216 from 16777217"),
    "endless": ("is_f32 & (n // 4 * 4 == n)", RESHAPED, "1,000 levels deep"),
    "nearest": ("is_f32", f"Nearest([m], [([1], {RESHAPED})])", "nearest shape"),
    "mmul": ("is_f32", 'use("reshaped_only_rhs_mmul")', "no name for reshaped_only_rhs_mmul"),
    "refusal": ("is_f32", 'refuse("no")', "no name for unsupported"),
    "float-native": ("is_f32 & (m < 9)", 'use("native")', "does not take the kernel type native"),
    "quantized-reshaped": ("m < 9", RESHAPED, "does not take the kernel type reshaped"),
    "only-changing-rhs": ("is_f32 & ~rhs_constant", RESHAPED, "whose right side can change"),
    "only-signed": ('dtype == "qasymm8_signed"', 'use("native")', "other than qasymm8"),
    "only-constant-quantized": ("is_quantized8 & rhs_constant", ONLY_RHS, "--constant-rhs"),
    "one-of-the-8-bit-types": (
        '(kernel == "native") & (dtype == "qasymm8")',
        "blocks(3, 2, 8)",
        "one tree for qasymm8, qasymm8_signed",
    ),
    "float-native-blocks": ('(kernel == "native") & is_f32', "blocks(3, 2, 8)", "never consults"),
    "invalid-blocks": ("ONLY_RHS", "blocks(9, 4, 4)", "m0 must be from 1 to 8"),
    "unshrunk-h0": ("ONLY_RHS", "use(GemmConfig(2, 4, 8, h0=4))", "ACL would cut h0 = 4"),
    "computed-h0": ("ONLY_RHS", "blocks(2, 4, 8, h0=k // 2)", "is computed"),
    "both-transposed": ("RESHAPED", 'blocks(4, 4, 4, transpose="both")', "set lhs_transpose"),
    "image-breaks-native": ("ONLY_RHS", IMAGE, "cannot read an image"),
    "type-at-mmul-shapes": ("is_f32 & (m < 99)", ONLY_RHS, "such layers would fail", "g715"),
    "blocks-at-mmul-shapes": ("ONLY_RHS & (m < 99)", PLAIN, "the MMUL kernel", "g715"),
    "g1-type": ("is_f16 & (m < 60)", ONLY_RHS, "such layers would fail", "g1"),
    "g1-type-without-mmul": ("is_f16 & (m < 60)", ONLY_RHS, "such layers would fail", "g1+nommul"),
    "midgard-one-row": ("ONLY_RHS", PLAIN, "Midgard runs it", "t800"),
}


@pytest.mark.parametrize("case", REFUSED.values(), ids=REFUSED)
def test_an_own_rule_that_cannot_be_expressed_writes_nothing(tmp_path, case):
    when, then, cause, target = (*case, "g76")[:4]
    path = tmp_path / "kept.mlgo"
    path.write_text("kept")
    result = run("export", plugin(tmp_path, when, then), "--target", target, "--output", path)
    assert (result.exit_code, path.read_text()) == (2, "kept")
    assert "rule mine of plugin own: " in result.stderr
    assert cause in result.stderr


@pytest.mark.parametrize(
    "when",
    [
        "is_f16 & (m <= 3) & (n >= 100) & (m / k > 0.5)",
        "is_f16 & (r_mn > 4.0) & (r_nk > 4.0) & (r_mk < 2.0) | is_f16 & (m == 2)",
    ],
)
def test_no_branch_is_written_that_no_shape_reaches(tmp_path, when):
    own, path = plugin(tmp_path, when, RESHAPED), tmp_path / "exported.mlgo"
    assert run("export", own, "-t", "g76", "-o", path).exit_code == 0
    result = run("check", path)
    assert result.exit_code == 0, result.stdout
    round_trip("g76", path, 5000, [own])


def test_a_test_that_leads_nowhere_is_still_a_branch(tmp_path):
    own = plugin(tmp_path, "m < 64", f'Rules(rule("half", is_f16, {RESHAPED}))')
    (tree,) = export(Selector("g76", plugins=[own]), [Subject.TYPE], ["f32"]).trees
    assert (tree.nodes[0].feature, tree.nodes[0].threshold) == ("m", 63)


def test_every_rule_of_a_long_table_is_written(tmp_path):
    cells = list(itertools.product(range(1, 34), repeat=2))
    np.random.default_rng(0).shuffle(cells)
    kernels = {cell: ("reshaped", "reshaped_only_rhs")[sum(cell) % 2] for cell in cells}

    @hookimpl
    def select_gemm_kernel():
        tests = {cell: is_f32 & (m == cell[0]) & (n == cell[1]) for cell in cells}
        return Rules(*(rule(str(cell), tests[cell], use(kernels[cell])) for cell in cells))

    selector, path = Selector("g77", plugins=[select_gemm_kernel]), tmp_path / "long.mlgo"
    path.write_text(export(selector, [Subject.TYPE], ["f32"], constant_rhs=True).text)
    rows, columns = zip(*cells, strict=True)
    answers = Selector("g77", plugins=[path]).batch("gemm", m=rows, n=columns, k=9)
    assert answers["kernel"].tolist() == list(kernels.values())


def test_a_field_that_a_gemm_lacks_is_an_error(tmp_path):
    result = run("export", plugin(tmp_path, "in_c > 3", RESHAPED), "-t", "g76")
    assert result.exit_code == 2
    assert "a rule reads in_c" in result.stderr


def test_leaves_that_hand_back_on_purpose_pass_the_check(tmp_path):
    own, path = plugin(tmp_path, "is_f32 & (m <= 200)", RESHAPED), tmp_path / "exported.mlgo"
    run("export", own, "-t", "g715", "--kind", "gemm", "--dtype", "f32", "-o", path)
    assert "l, 1000002, gemm-type, native" in path.read_text()
    assert run("check", path).exit_code == 0
    path.write_text(path.read_text().replace("1000002", "2"))
    assert "ACL ignores leaf 2" in run("check", path).stdout


def test_a_plain_function_is_refused(tmp_path):
    path = write_plugin(tmp_path / "own.py", hook("select_gemm_kernel(problem)", "None"))
    result = run("export", "--plugin", path, "--target", "g76")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "plugin own: a plain function cannot be inspected" in result.stderr


def test_plugins_that_clash_are_refused(tmp_path):
    own = plugin(tmp_path, "is_f32 & (m < 9)", RESHAPED)
    result = run("export", own, "--plugin", own, "--target", "g76")
    assert result.exit_code == 2
    assert "plugin own and rule mine of plugin own-2" in result.stderr


def test_a_promise_of_constant_weights_allows_images(tmp_path):
    own, path = plugin(tmp_path, "ONLY_RHS", IMAGE), tmp_path / "exported.mlgo"
    assert run("export", own, "-t", "g76", "--constant-rhs", "-o", path).exit_code == 0
    assert round_trip("g76", path, 1000, [own])["f32 gemm-config-reshaped-only-rhs"] == 1


def test_a_rule_that_reaches_past_the_file_is_reported(tmp_path):
    result = run("export", plugin(tmp_path, "is_f32 & (m < 9)", RESHAPED), "-t", "g76")
    assert "Only part of rule mine of plugin own is written: ACL consults no file" in result.stderr


def test_fields_that_the_kernel_does_not_use_are_reported(tmp_path):
    own = plugin(tmp_path, "ONLY_RHS", "use(GemmConfig(2, 4, 8))")
    result = run("export", own, "-t", "g76", "--kernel", "reshaped_only_rhs", "--dtype", "f32")
    assert "cannot set lhs_transpose, which that kernel does not use" in result.stderr
    path = tmp_path / "exported.mlgo"
    path.write_text(result.stdout)
    columns = Selector("g76", plugins=[path]).batch(
        "gemm-config", kernel="reshaped_only_rhs", m=[9], n=9, k=9
    )
    written = GemmConfig(**{name: columns[name][0].item() for name in vars(GemmConfig(1, 1, 1))})
    assert written == GemmConfig(2, 4, 8, lhs_transpose=True)


def test_a_deep_mlgo_file_can_be_exported_again(tmp_path):
    first, second = tmp_path / "first.mlgo", tmp_path / "second.mlgo"
    first.write_text(mlgo_text(("g77", "f32", "gemm-type", [*ladder(1000)])))
    run("export", first, "-t", "g77", "--kind", "gemm", "--dtype", "f32", "-o", second)
    assert round_trip("g77", second, 5000, [first]) == {"f32 gemm-type": 1}


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("-t g715 --kind gemm --dtype f32", "rule g715-mmul of plugin valhall"),
        ("-t g710 --kernel reshaped_only_rhs --dtype f16", "nearest shape"),
        ("-t g76 --kernel native --dtype f32", "never consults a native tree"),
        ("-t mali-5thgen", "no name for mali-5thgen"),
        ("-t cortex-a76", "is a CPU"),
        ("-t g76 --release 20.11", "from 21.02"),
        ("bifrots -t g76", "Did you mean bifrost?"),
        ("missing.json -t g76", "missing.json"),
    ],
)
def test_what_is_asked_for_and_cannot_be_written_is_an_error(args, cause):
    result = run("export", *args.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_fallback_rules_are_never_exported():
    result = run("export", "-t", "g76", env={"KERNELPICK_DISABLE": "bifrost"})
    assert result.exit_code == 2
    assert "kernelpick-bifrost" in result.stderr


def test_the_output_never_replaces_an_input(tmp_path):
    path = tmp_path / "file.mlgo"
    path.write_text(text := mlgo_text(("g76", "f32", "gemm-type", [*ladder(2)])))
    assert (run("export", path, "-t", "g76", "-o", path).exit_code, path.read_text()) == (2, text)


def test_a_ladder_longer_than_a_tree_may_be_deep_is_halved(tmp_path):
    steps = range(1, 1101)
    kernels = [("reshaped", "reshaped_only_rhs")[step % 2] for step in steps]

    @hookimpl
    def select_gemm_kernel():
        rows = zip(steps, kernels, strict=True)
        return Rules(*(rule(str(step), is_f32 & (m <= step), use(each)) for step, each in rows))

    selector, path = Selector("g77", plugins=[select_gemm_kernel]), tmp_path / "ladder.mlgo"
    path.write_text(export(selector, [Subject.TYPE], ["f32"], constant_rhs=True).text)
    answers = Selector("g77", plugins=[path]).batch("gemm", m=steps, n=9, k=9)
    assert answers["kernel"].tolist() == kernels


def test_no_cut_runs_through_shuffled_boxes(tmp_path):
    """Each row of boxes has edges of its own, so a cut on n would divide other rows' boxes."""
    boxes = [(row, 20 * place + row) for row in range(1, 17) for place in range(16)]
    np.random.default_rng(0).shuffle(boxes)

    @hookimpl
    def select_gemm_kernel():
        rules = []
        for row, start in boxes:
            inside = is_f32 & (m == row) & (n >= start) & (n < start + 20)
            kernel = ("reshaped", "reshaped_only_rhs")[start // 20 % 2]
            rules.append(rule(f"{row}-{start}", inside, use(kernel)))
        return Rules(*rules, rule("rest", is_f32, use("reshaped")))

    selector, path = Selector("g77", plugins=[select_gemm_kernel]), tmp_path / "boxes.mlgo"
    exported = export(selector, [Subject.TYPE], ["f32"], constant_rhs=True)
    assert len(exported.trees[0].nodes) < 3 * len(boxes)
    path.write_text(exported.text)
    round_trip("g77", path, 5000, [select_gemm_kernel])
