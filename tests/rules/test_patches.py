"""Patches: what each sort changes, whom it reaches, who is credited, and what is refused."""

from types import SimpleNamespace

import attrs
import numpy as np
import pytest

from command import rows_of, run
from kernelpick import (
    CpuGemm,
    Gemm,
    InputError,
    Layer,
    MissingPluginError,
    PluginError,
    Selector,
    Target,
    TiledGemm,
)
from kernelpick.check import check_plugins
from kernelpick.explain import explain
from kernelpick.gemm_blocks import blocks
from kernelpick.quantities import is_float, k, m, n, target_name
from kernelpick.questions.kinds import KINDS
from kernelpick.rules import Rules, otherwise, patch, releases, rule, use
from kernelpick.rules.editing import rules_by_name
from kernelpick.sweep import generate
from origins import decisions
from plugin_files import hook, write_plugin
from plugin_objects import plugin

ONLY_RHS = "reshaped_only_rhs"
DEEP = patch("g76-f32/deep", when=k > 700)
BIFROST = {"bifrost", "g71", "g72", "g51", "g51big", "g51lit", "g76", "g52", "g52lit", "g31"}


def tiled(kernel, m, n, k, b=1, **more):
    return TiledGemm(kernel=kernel, m=m, n=n, k=k, b=b, **more)


def trial(returned, kind="gemm", name="trial", **members):
    return plugin(name, **{KINDS[kind].hook: returned}, **members)


def patched(returned, kind="gemm", target="g76", release=None):
    return Selector(target, release, [trial(returned, kind)])


def told(selector, problem, kind="gemm"):
    (decision,) = decisions(selector, kind, [problem])
    assert decision.plugin != "trial" or not decision.verified
    return decision.answer, decision.plugin, decision.rule


@pytest.fixture
def write(own_folder):
    def write(returned, kind="gemm"):
        return "--plugin", write_plugin("trial.py", hook(f"{KINDS[kind].hook}()", returned))

    return write


def differences(result):
    return rows_of(result, statuses=[1])


@pytest.mark.parametrize(
    ("depth", "expected"),
    [
        (496, (ONLY_RHS, "bifrost", "g76-f32/shallow")),
        (588, (ONLY_RHS, "bifrost", "g76-f32")),
        (589, (ONLY_RHS, "trial", "g76-f32")),
        (700, (ONLY_RHS, "trial", "g76-f32")),
        (701, ("reshaped", "trial", "g76-f32/deep")),
    ],
)
def test_a_threshold_moves_and_what_it_touches_is_the_plugins(depth, expected):
    assert told(patched(DEEP), Gemm(64, 64, depth)) == expected


def test_it_moves_only_the_problems_between_the_thresholds():
    sides = Selector("g76"), patched(DEEP)
    problems = generate(KINDS["gemm"], sides)
    old, new = (problems.decide(side) for side in sides)
    depth, moved = problems.fields()["k"], old["kernel"] != new["kernel"]
    assert (depth[moved].min(), depth[moved].max()) == (589, 700)
    assert (moved == ((old["rule"] == "g76-f32/deep") & (depth <= 700))).all()
    assert ((new["plugin"] == "trial") == (old["rule"] == "g76-f32/deep")).all()
    stock = new["plugin"] != "trial"
    assert (new.origin("verified")[stock] == old.origin("verified")[stock]).all()


def test_a_wider_rule_hides_no_earlier_one():
    selector = patched(patch("g76-f16/shallow", when=k <= 300))
    changing = Gemm(64, 64, 250, dtype="f16", rhs_constant=False)
    assert told(selector, changing) == ("native", "bifrost", "changing-rhs")
    assert told(selector, Gemm(64, 64, 250, dtype="f16")) == (ONLY_RHS, "trial", "g76-f16/shallow")


def test_a_block_size_brings_back_the_n0_that_a_fix_undid(write):
    given = write('patch("reshaped/g76-f16/large", n0=4)', "gemm-config")
    common = "diff", "resnet50", "-t", "g76", "--dtype", "f16", "--format", "csv"
    result = run(*common, *given)
    undone = run(*common, "--from", "g76-f16-fix", "--to", "before-g76-f16-fix")
    large = "reshaped/g76-f16/large"
    layers = {row["node"] for row in differences(undone) if row["old_rule"] == large}
    assert {row["node"] for row in differences(result)} == layers != set()
    for row in differences(result):
        assert "n0=8" in row["old_answer"] and "n0=4" in row["new_answer"]
        assert (row["new_plugin"], row["new_rule"]) == ("trial", large)


@pytest.mark.slow
def test_a_shared_rule_shows_on_each_gpu_that_has_it(write):
    given = write('patch("f32/narrow", when=m < 0) + patch("one-row", when=is_float & (m <= 2))')
    result = run("diff", "--target", "all", "--kind", "gemm", "--format", "csv", *given)
    moved = {row["target"].removeprefix("mali-") for row in differences(result)}
    assert moved >= BIFROST
    given = write('patch("f32/narrow", drop=True)')
    result = run("diff", "--target", "all", "--kind", "gemm", "--format", "csv", *given)
    moved = {row["target"].removeprefix("mali-") for row in differences(result)}
    assert moved == BIFROST - {"g76", "g52"}


@pytest.mark.parametrize(("columns", "stock_h0", "h0"), [(8, 1, 2), (7, 1, 1), (64, 2, 2)])
def test_h0_shrinks_to_the_new_n0(columns, stock_h0, h0):
    problem = tiled("reshaped", 10_000, columns, 64, dtype="f16")
    stock = Selector("g76").configure_reshaped(problem).answer
    selector = patched(patch("reshaped/g76-f16/large", n0=4), "gemm-config")
    assert (stock.n0, stock.h0) == (8, stock_h0)
    assert told(selector, problem, "gemm-config")[0] == attrs.evolve(stock, n0=4, h0=h0)


@pytest.mark.parametrize(
    ("n0", "depth", "form"), [(8, 64, "image"), (8, 4096, "buffer"), (2, 64, "buffer")]
)
def test_fields_reach_both_forms_and_decide_whether_the_image_fits(n0, depth, form):
    """A row of the image holds k * n0 * h0 elements, at most 262,144, in pixels of four."""
    problem, name = tiled(ONLY_RHS, 256, 256, depth), "only-rhs/g76-f32/large"
    assert Selector("g76").configure_reshaped(problem).rule == f"{name}/image"
    answer, *origin = told(patched(patch(name, n0=n0), "gemm-config"), problem, "gemm-config")
    assert origin == ["trial", f"{name}/{form}"]
    assert (answer.n0, answer.export_to_cl_image) == (n0, form == "image")


def test_it_reaches_every_path_to_a_shared_table():
    selector = patched(patch("only-rhs/g78-f16/small", k0=4), "gemm-config", "g720+nommul")
    answer, *origin = told(selector, tiled(ONLY_RHS, 32, 64, 63, dtype="f16"), "gemm-config")
    assert (answer.k0, origin) == (4, ["trial", "only-rhs/5thgen-f16/small/deep"])


FEW_ROWS = rule("few-rows", m < 32, use("native"), "on trial")
WIDE = Gemm(16, 600, 64)


@pytest.mark.parametrize(
    ("returned", "expected"),
    [
        (patch("g76-f32/shallow-wide", then="native"), ("native", "g76-f32/shallow-wide")),
        (patch("g76-f32/shallow-wide", kernel="native"), ("native", "g76-f32/shallow-wide")),
        (patch("g76-f32", then=Rules(FEW_ROWS)), ("native", "g76-f32/few-rows")),
        (patch("g76-f32/shallow-wide", drop=True), (ONLY_RHS, "g76-f32/shallow")),
        (patch("g76-f32", drop=True), (ONLY_RHS, "f32")),
        (patch("g76-f32/shallow", before="shallow-wide"), (ONLY_RHS, "g76-f32/shallow")),
        (patch("f32", before="g76-f32"), (ONLY_RHS, "f32")),
        (patch(FEW_ROWS, before="g76-f32/shallow-wide"), ("native", "g76-f32/few-rows")),
        (Rules(FEW_ROWS) + DEEP, ("native", "few-rows")),
        (DEEP + Rules(FEW_ROWS), ("native", "few-rows")),
        (
            patch("g76-f32/shallow-wide", drop=True) + patch("g76-f32/shallow", then="native"),
            ("native", "g76-f32/shallow"),
        ),
    ],
)
def test_each_sort_of_edit(returned, expected):
    assert told(Selector("g76"), WIDE) == ("reshaped", "bifrost", "g76-f32/shallow-wide")
    assert told(patched(returned), WIDE) == (expected[0], "trial", expected[1])
    assert told(patched(returned), Gemm(64, 64, 64, dtype="f16"))[1] == "bifrost"


def test_a_last_otherwise_has_a_name_of_its_own():
    selector = patched(patch("g76-f32/otherwise", then="native"))
    assert told(selector, Gemm(64, 64, 560)) == ("native", "trial", "g76-f32")
    assert told(selector, Gemm(64, 64, 64))[1] == "bifrost"


def test_what_a_dropped_rule_took_goes_on_to_the_default_plugins_rules():
    problem = tiled("reshaped", 640, 640, 64, dtype="f16")
    selector = patched(patch("reshaped/g76-f16", drop=True), "gemm-config")
    shared = Selector("g71").configure_reshaped(problem)
    assert told(selector, problem, "gemm-config") == (shared.answer, "trial", shared.rule)


def test_a_ranked_table_loses_a_row_and_the_next_best_wins():
    shape = tiled(ONLY_RHS, 3136, 64, 64, 36, dtype="f16")
    far = attrs.evolve(shape, m=24, n=464, k=412)
    name = "only-rhs/f16/batched/near-3136x64x64x36"
    selector = patched(patch(name, drop=True), "gemm-config", "g77")
    assert told(selector, shape, "gemm-config")[1:] == (
        "trial",
        "only-rhs/f16/batched/near-2920x64x64x24",
    )
    assert told(selector, far, "gemm-config")[1] == "valhall"
    problem = CpuGemm(512, 512, 512)
    ranking = explain(Selector("cortex-a76"), "cpu-gemm", problem).ranking
    dropped = patch(Selector("cortex-a76").select("cpu-gemm", problem).rule, drop=True)
    found = told(patched(dropped, "cpu-gemm", "cortex-a76"), problem, "cpu-gemm")
    assert found[:2] == (ranking[1].answer, "trial")


@pytest.mark.parametrize(
    ("release", "m0", "h0"), [("before-g76-f16-fix", 3, 4), ("g76-f16-fix", 3, 2), ("20.08", 4, 8)]
)
def test_a_name_is_of_the_rule_that_holds_in_the_release(release, m0, h0):
    selector = patched(patch("reshaped/g76-f16/large", m0=3), "gemm-config", release=release)
    answer, *_ = told(selector, tiled("reshaped", 640, 640, 64, dtype="f16"), "gemm-config")
    assert (answer.m0, answer.h0) == (m0, h0)


def test_a_table_joined_to_it_limits_its_releases():
    dated = Rules(covers=releases("24.08", "25.04")) + DEEP
    found = [told(patched(dated, release=r), Gemm(64, 64, 600))[1] for r in ("24.07", "24.08")]
    assert found == ["bifrost", "trial"]


def test_a_layer_is_credited_to_the_patch():
    selector = patched(DEEP)
    layers = [Layer(op="fc", m=64, n=64, k=depth) for depth in (600, 64)]
    found = decisions(selector, "layer", layers)
    assert [(d.plugin, d.verified) for d in found] == [("trial", False), ("default", True)]
    assert "only_rhs" in found[0].answer.cl_kernel


def test_patches_of_two_plugins_are_both_made_unless_they_are_of_one_rule():
    other = trial(patch("g76-f32/otherwise", then="native"), name="other")
    for plugins in ([trial(DEEP), other], [other, trial(DEEP)]):
        assert told(Selector("g76", plugins=plugins), Gemm(64, 64, 600))[0] == "native"
    rival = trial(patch("g76-f32/deep", then="native"), name="other")
    with pytest.raises(PluginError, match="patches it too") as raised:
        Selector("g76", plugins=[trial(DEEP), rival]).select_gemm_kernel(WIDE)
    assert raised.value.code == "clash"


def acme(returned):
    targets = [Target("acme-x1", like="mali-g76")]
    return trial(returned, name="acme", register_targets=targets, OVERRIDES=False)


def test_it_reaches_a_target_that_inherits_the_rule_but_not_that_targets_own():
    own = Rules(rule("few-rows", (target_name == "acme-x1") & (m < 32), use("native")))
    for owner in (acme(own), acme(own + patch("g76-f32/shallow", then="native"))):
        selector = Selector("acme-x1", plugins=[owner, trial(DEEP)])
        assert told(selector, Gemm(64, 64, 600)) == (ONLY_RHS, "trial", "g76-f32")
        assert told(selector, Gemm(16, 64, 600)) == ("native", "acme", "few-rows")


def test_the_patch_of_a_targets_owner_is_for_that_target_alone():
    owner, problem = acme(DEEP), Gemm(64, 64, 600)
    assert told(Selector("acme-x1", plugins=[owner]), problem) == (ONLY_RHS, "acme", "g76-f32")
    assert told(Selector("g76", plugins=[owner]), problem)[1] == "bifrost"
    assert not check_plugins([owner]).findings


def test_a_patched_stand_in_is_still_a_fallback(monkeypatch):
    monkeypatch.setenv("KERNELPICK_DISABLE", "bifrost")
    given = [trial(patch("constant-rhs", when=m > 4))]
    assert Selector("g76", plugins=given).select_gemm_kernel(WIDE).fallback
    with pytest.raises(MissingPluginError):
        Selector("g76", plugins=given, strict=True).select_gemm_kernel(WIDE)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "target", "release"),
    [
        ("gemm", "g52", "20.11"),
        ("gemm-config", "g76", "before-g76-f16-fix"),
        ("gemm-config", "g710", None),
        ("conv", "g77", None),
        ("cpu-gemm", "neoverse-v1", None),
        ("layer", "g71", "22.08"),
    ],
)
def test_dropping_any_rule_touches_just_what_it_took(kind, target, release):
    stock = Selector(target, release)
    problems = generate(KINDS[kind], [stock], count=500, follow=False)
    old = problems.decide(stock)
    origins = [old.decided.origin(row) for row in range(len(problems))]
    taken = {row for origin in origins for row in origin.path}
    tables = [source.table for source in stock.chain(kind).sources[:-1] if source.table.covers]
    named = {}
    for table in tables:
        for name, paths in rules_by_name(table).items():
            holding = (p for p in paths if all(row.holds_in(stock.release) for row in p))
            named.setdefault(name, set()).update(path[-1] for path in holding)
    names = sorted(name for name, rows in named.items() if rows & taken)
    tried = 0
    for name in np.random.default_rng(0).permutation(names)[:4]:
        selector = patched(patch(str(name), drop=True), kind, target, release)
        chain, columns = selector.chain(kind), problems.typed()
        new, in_place = (
            selector.evaluators.arrays(each, Exception).evaluate(columns, len(problems))
            for each in (chain, chain.as_edited())
        )
        for column in KINDS[kind].outputs:
            assert (new.column(column) == in_place.column(column)).all(), name
        for row, origin in enumerate(origins):
            after = new.origin(row)
            is_touched = after.source.plugin == "trial" or after.error is not None
            if not origin.error:
                assert is_touched == (not named[name].isdisjoint(origin.path)), name
                tried += is_touched
    assert tried


def test_an_explanation_goes_through_the_patched_table():
    for depth, whose in ((560, "bifrost"), (600, "trial")):
        why = explain(patched(DEEP), "gemm", Gemm(64, 64, depth))
        (step,) = (step for step in why.steps if step.rule == "g76-f32/deep")
        assert (step.plugin, step.held, why.decision.plugin) == ("trial", False, whose)
        assert [fact.text for fact in step.facts] == [f"k = {depth} <= 700"]
    why = explain(patched(DEEP), "gemm", Gemm(64, 64, 800))
    assert "test_patches.py:" in why.line and "Bifrost.cpp" in why.source


@pytest.mark.parametrize(
    ("returned", "kind", "expected"),
    [
        (DEEP, "gemm", []),
        (patch("g76-f32/deep", drop=True) + patch("changing-rhs", why="same"), "gemm", []),
        (patch("g76-f32/deep", when=k < 60), "gemm", [("never-fires", "g76-f32/deep")]),
        (patch("g76-f32/shallow", when=k <= 560), "gemm", [("never-fires", "g76-f32/mid-size")]),
        (patch("g76-f32/deep", then="nativ"), "gemm", [("error", "g76-f32/deep")]),
        (patch("g76-f32/dep", drop=True), "gemm", [("error", "")]),
        (patch("nhwc/gemm", drop=True), "conv", [("error", "")]),
        (
            patch("reshaped/g76-f16/large", n0=7),
            "gemm-config",
            [("cannot-run", "reshaped/g76-f16/large")],
        ),
    ],
)
@pytest.mark.slow
def test_check_reports_the_patchs_faults_and_not_the_stock_tables(returned, kind, expected):
    report = check_plugins([trial(returned, kind)], target="g76")
    assert list(dict.fromkeys((f.check, f.rule) for f in report.findings)) == expected


@pytest.mark.slow
def test_it_is_exported_and_pinned(write):
    given = write('patch("g76-f32/deep", when=k > 1100)')
    options = "-t", "g76", "--kind", "gemm", "--dtype", "f32", "-o", "p.mlgo"
    assert run("export", *options, *given).exit_code == 0
    exported, source = (Selector("g76", plugins=[file]) for file in ("p.mlgo", "trial.py"))
    problems = generate(KINDS["gemm"], [source], count=500)
    assert (problems.decide(exported)["kernel"] == problems.decide(source)["kernel"]).all()
    run("plan", "resnet50", "-t", "g76", *given, "--format", "json", "-o", "pin.json")
    assert run("diff", "resnet50", "--from", "pin.json", *given).exit_code == 0
    assert run("diff", "resnet50", "--from", "pin.json").exit_code == 1


@pytest.mark.parametrize(
    ("returned", "kind", "words"),
    [
        (patch("g76-f32/dep", drop=True), "gemm", "nearest names are: g76-f32/deep, "),
        (patch("mid-size", drop=True), "gemm", "nearest names are: .*g76-f32/mid-size"),
        (patch("reshaped/g76-f16", n0=4), "gemm", "from configure_reshaped, which has"),
        (patch("g76-f32/deep", n0=4), "gemm", "no field 'n0'.* fields are: kernel"),
        (patch("g76-f32/deep", wen=k > 4), "gemm", "Did you mean when"),
        (patch("g76-f32/deep", before="g76-f16/shallow"), "gemm", "another rule of its table"),
        (patch("g76-f32/deep", before="shalow"), "gemm", "nearest names are: g76-f32/shallow"),
        (patch("reshaped/g76-f16/large", n0=0), "gemm-config", "n0 must be a whole number"),
        (patch("reshaped/g76-f16/large", h0="x"), "gemm-config", "h0 must be a whole number"),
        (patch("reshaped/g76-f16/large", h0=-3), "gemm-config", "h0 must be a whole number"),
        (patch("qsymm8", n0=4), "gemm-config", "gives no answer"),
    ],
)
def test_a_patch_that_cannot_be_made_is_an_error_with_its_line(returned, kind, words):
    problem = WIDE if kind == "gemm" else tiled("reshaped", 8, 8, 8)
    with pytest.raises(PluginError, match=words) as raised:
        patched(returned, kind).select(kind, problem)
    assert (raised.value.code, raised.value.plugin) == ("bad-patch", "trial")
    assert "test_patches.py, line" in raised.value.place


@pytest.mark.parametrize("change", [{"when": n > 4}, {"before": "near-4096x48x32x36"}])
def test_a_nearest_shape_has_no_condition_and_no_place(change):
    returned = patch("only-rhs/f16/batched/near-3136x64x64x36", **change)
    with pytest.raises(PluginError, match=r"takes no condition|ranks its rules"):
        patched(returned, "gemm-config", "g77").configure_reshaped(tiled("native", 8, 8, 8))


@pytest.mark.parametrize(("target", "release"), [("g77", None), ("t800", None), ("g76", "20.08")])
def test_a_rule_that_decides_only_elsewhere_is_no_error(target, release):
    problem = Gemm(64, 64, 600)
    stock = Selector(target, release).select_gemm_kernel(problem)
    assert patched(DEEP, target=target, release=release).select_gemm_kernel(problem) == stock


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: patch("f32"), "changes nothing"),
        (lambda: patch("", drop=True), "takes the name"),
        (lambda: patch("f32", drop=True, when=m > 1), "nothing else"),
        (lambda: patch("f32", then=blocks(4, 4, 4), n0=2), "not both"),
        (lambda: patch("f32", when=m), "not a condition"),
        (lambda: patch("f32", then=SimpleNamespace()), "leads to"),
        (lambda: patch(FEW_ROWS), "takes before="),
        (lambda: DEEP + FEW_ROWS, "joins only"),
        (lambda: otherwise(DEEP), "cannot stand under a rule"),
    ],
)
def test_a_patch_that_makes_no_sense_is_refused_as_it_is_written(make, words):
    with pytest.raises(InputError, match=words):
        make()


def test_a_patch_prints_its_edits():
    lines = repr(DEEP + patch("one-row", when=is_float, before="q8")).splitlines()
    assert (
        lines[0].startswith("patch g76-f32/deep: when k > 700 (") and "test_patches.py:" in lines[0]
    )
    assert "moved before q8" in lines[1]


@pytest.mark.parametrize(
    ("write", "text"),
    [
        (lambda: patch("g76-f32/deep", when="k > 700"), "not text or a function"),
        (lambda: patch("g76-f32/deep", when=lambda p: p.k > 700), "not text or a function"),
        (lambda: Rules() + rule("one", k > 700, use("native")), "Put a rule in Rules"),
    ],
    ids=["text", "function", "bare rule"],
)
def test_a_usual_slip_is_told_what_to_write(write, text):
    with pytest.raises(InputError, match=text):
        write()
