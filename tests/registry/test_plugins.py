"""The plugin contract: tiers, targets, fallback, and plugins that go wrong."""

import pickle
import sys
from types import SimpleNamespace

import pytest

import recorded
from command import run
from kernelpick import (
    Conv,
    Gemm,
    Layer,
    MissingPluginError,
    PluginError,
    Selector,
    Target,
    TiledGemm,
    hookimpl,
)
from kernelpick.quantities import m
from kernelpick.rules import Rules, rule, use
from plugin_files import EXPERIMENT
from plugin_objects import plugin
from problems import random_rows
from recorded import answers, answers_by

SMALL, LARGE = Gemm(m=32, n=128, k=1152), Gemm(m=784, n=128, k=1152)


@pytest.fixture
def experiment(tmp_path):
    (tmp_path / "experiment.py").write_text(EXPERIMENT)
    return tmp_path / "experiment.py"


@pytest.mark.parametrize("target", ["mali-g76", "mali-g77"])
def test_the_five_line_override_changes_what_it_matches_and_no_more(experiment, target):
    rows = random_rows("gemm", 300)
    stock = answers(Selector(target), "gemm", rows)
    expected = [
        {"kernel": "native"} if target == "mali-g76" and row["m"] < 64 else answer
        for row, answer in zip(rows, stock, strict=True)
    ]
    assert answers(Selector(target, plugins=[experiment]), "gemm", rows) == expected


def test_decisions_name_the_override(experiment):
    selector = Selector("g76", plugins=[experiment])
    assert [selector.select_gemm_kernel(p).plugin for p in (SMALL, LARGE)] == [
        "experiment",
        "bifrost",
    ]
    layers = selector.batch("layer", op="fc", m=[32, 784], n=128, k=1152)
    assert list(layers["plugin"]) == ["experiment", "default"]
    assert layers["cl_kernel"][0] == "gemm_mm_native"
    assert selector.select_layer_kernel(Layer(op="fc", m=32, n=9, k=9)).plugin == "experiment"


class Trial:
    @hookimpl
    def select_gemm_kernel(self, problem):
        return "native"


@hookimpl
def select_gemm_kernel(problem):
    return "native"


FORMS = {
    "module": (plugin("trial", select_gemm_kernel=select_gemm_kernel), "trial"),
    "class": (Trial, "Trial"),
    "instance": (Trial(), "Trial"),
    "namespace": (SimpleNamespace(select_gemm_kernel=select_gemm_kernel), "SimpleNamespace"),
    "lone-hook": (select_gemm_kernel, "select_gemm_kernel"),
}


@pytest.mark.parametrize(("given", "name"), FORMS.values(), ids=FORMS)
def test_any_object_with_hooks_is_a_plugin_and_goes_by_its_name(given, name):
    decision = Selector("g76", plugins=[given]).select_gemm_kernel(LARGE)
    assert (decision.answer, decision.plugin) == ("native", name)


def test_a_table_is_asked_for_once_and_passes_on_the_rest():
    calls = []

    def select_gemm_kernel(target, release):
        calls.append((target.name, release, release >= "v24.01"))
        return Rules(rule("small", m < 64, use("native"), "a trial"))

    selector = Selector("g76", plugins=[plugin("trial", select_gemm_kernel=select_gemm_kernel)])
    decisions = [selector.select_gemm_kernel(problem) for problem in (SMALL, LARGE, SMALL)]
    assert [d.plugin for d in decisions] == ["trial", "bifrost", "trial"]
    assert (decisions[0].rule, decisions[0].reason) == ("small", "a trial")
    assert calls == [("mali-g76", "52.6.0", True)]


@pytest.mark.parametrize("how", recorded.PATHS)
def test_two_answers_in_one_tier_are_an_error_that_names_both(experiment, how):
    table = plugin("rival", select_gemm_kernel=Rules(rule("r", m > 8, use("reshaped"))))
    selector = Selector("g76", plugins=[experiment, table])
    apart = [{"m": size, "n": 1, "k": 1} for size in (8, 64)]
    assert [a["kernel"] for a in answers_by(how, selector, "gemm", apart)] == [
        "native",
        "reshaped",
    ]
    with pytest.raises(PluginError, match="experiment and rival both answer"):
        answers_by(how, selector, "gemm", [{"m": 9, "n": 1, "k": 1}])


@pytest.mark.filterwarnings("ignore:The plugin acme is not asked")
def test_an_owner_is_asked_only_about_its_own():
    owner = plugin(
        "acme",
        register_targets=[Target("acme-x1", like="g76")],
        select_gemm_kernel=lambda problem: "native" if problem.m < 64 else None,
    )
    assert Selector("g76", plugins=[owner]).select_gemm_kernel(SMALL).plugin == "bifrost"
    acme = Selector("ACME-X1", plugins=[owner])
    assert acme.select_gemm_kernel(SMALL).plugin == "acme"
    passed, stock = acme.select_gemm_kernel(LARGE), Selector("g76").select_gemm_kernel(LARGE)
    assert (passed.answer, passed.rule, passed.fallback) == (stock.answer, stock.rule, False)
    assert passed.target == "acme-x1"


def test_a_target_that_is_like_another_keeps_its_own_facts():
    targets = [Target("acme-x2", like="acme-x1"), Target("acme-x1", like="g76", images=False)]
    owner = plugin("acme", register_targets=targets)
    problem = TiledGemm(kernel="reshaped_only_rhs", m=3136, n=256, k=64)
    assert Selector("g76").configure_reshaped(problem).answer.export_to_cl_image
    acme = Selector("acme-x2", plugins=[owner])
    assert not acme.configure_reshaped(problem).answer.export_to_cl_image
    assert (acme.target.dot8, acme.target.first_release) == (True, "20.05")


def test_an_installed_plugin_that_owns_nothing_is_an_override(install):
    install("trial", EXPERIMENT)
    assert Selector("g76").select_gemm_kernel(SMALL).plugin == "trial"


def test_fallback_is_labelled_and_strictness_refuses_it(monkeypatch):
    conv = Conv(in_h=56, in_w=56, in_c=64, out_c=64, kernel_h=3, kernel_w=3)
    shared = Selector("g76").select_conv_method(conv)
    assert (shared.plugin, shared.fallback) == ("default", False)
    monkeypatch.setenv("KERNELPICK_DISABLE", "bifrost")
    decision = Selector("g76").select_gemm_kernel(LARGE)
    assert (decision.plugin, decision.fallback) == ("default", True)
    assert Selector("g76").select_conv_method(conv).fallback
    assert not Selector("g77").select_gemm_kernel(LARGE).fallback
    for selector in (Selector("g76", strict=True), Selector("g76", release="24.01")):
        with pytest.raises(MissingPluginError, match="kernelpick-bifrost"):
            selector.select_gemm_kernel(LARGE)


def test_a_stock_plugin_that_fails_to_load_stops_its_own_questions_only(install):
    install("bifrost", "raise ImportError('half installed')")
    with pytest.raises(PluginError, match=r"bifrost failed to load.*half installed"):
        Selector("g76").select_gemm_kernel(LARGE)
    assert Selector("g77").select_gemm_kernel(LARGE).plugin == "valhall"
    assert "failed to load" in run("plugins").stdout


def test_an_unknown_plugin_that_fails_to_load_may_have_been_an_override(install, monkeypatch):
    install("trial", "1 / 0")
    with pytest.raises(PluginError, match="KERNELPICK_DISABLE=trial"):
        Selector("g77").select_gemm_kernel(LARGE)
    monkeypatch.setenv("KERNELPICK_DISABLE", "trial")
    assert Selector("g77").select_gemm_kernel(LARGE).plugin == "valhall"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("@hookimpl\ndef select_gemm_kernel(problem): return 1 / 0", "ZeroDivisionError"),
        ("@hookimpl\ndef select_gemm_kernel(problem): raise SystemExit(0)", "SystemExit"),
        ("@hookimpl\ndef select_gemm_kernel(): raise KeyError('x')", "KeyError"),
        ("@hookimpl\ndef select_gemm_kernel(problem): return 'natve'", "Did you mean native?"),
        ("@hookimpl\ndef select_gemm_kernel(problem): return 7", "bad answer"),
        ("@hookimpl\ndef select_gemm_kernel(problem): return False", "bad answer"),
        ("@hookimpl\ndef select_gemm_kernel(target): return 'native'", "must return Rules"),
        ("@hookimpl\ndef configure_reshaped(problem): return {}", "must be a GemmConfig"),
        ("@hookimpl\ndef select_gem_kernel(problem): pass", "Did you mean select_gemm_kernel?"),
        ("@hookimpl\ndef select_gemm_kernel(shape): pass", "{'shape'}"),
        ("def select_gemm_kernel(problem): pass", "lacks the decorator"),
        ("@hookimpl(wrapper=True)\ndef select_gemm_kernel(): return (yield)", "wrapper"),
        ("@hookimpl\ndef register_targets(): return ['x']", "Target objects"),
        ("@hookimpl\ndef register_targets(): return 5", "not iterable"),
        ("@hookimpl\ndef register_targets(): return [Target('g76', 'x')]", "both define"),
        ("x = (", "SyntaxError"),
        ("", "no hooks"),
    ],
)
def test_a_bad_plugin_gets_one_message_with_its_name(tmp_path, body, message):
    (tmp_path / "faulty.py").write_text(f"from kernelpick import Target, hookimpl\n{body}\n")
    result = run("plan", "resnet50", "--target", "g76", "--plugin", tmp_path / "faulty.py")
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "faulty" in result.stderr
    assert message in result.stderr


def test_an_optional_hook_that_we_lack_is_passed_over():
    mine = plugin("mine", select_gemm_kernel=lambda problem: "native")
    mine.select_future_kernel = hookimpl(optionalhook=True)(lambda problem: None)
    assert Selector("g76", plugins=[mine]).select_gemm_kernel(LARGE).plugin == "mine"


def test_an_error_says_whose_fault_it_is():
    table = Rules(rule("odd", m > 1, use("natve")))
    selector = Selector("g76", plugins=[plugin("mine", select_gemm_kernel=table)])
    with pytest.raises(PluginError) as caught:
        selector.select_gemm_kernel(LARGE)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.plugin, error.hook, error.rule) == ("mine", "select_gemm_kernel", "odd")
    assert (error.code, str(error)) == ("bad-answer", str(caught.value))


BESIDE = {
    "at the top": "from limits import MOST\n@hookimpl\ndef select_gemm_kernel(problem):\n",
    "in the hook": "@hookimpl\ndef select_gemm_kernel(problem):\n    from limits import MOST\n",
}


@pytest.mark.parametrize("start", BESIDE.values(), ids=BESIDE)
def test_each_plugin_file_imports_the_module_beside_it(tmp_path, start):
    selectors = []
    for most in (16, 64):
        (folder := tmp_path / f"up-to-{most}").mkdir()
        (folder / "limits.py").write_text(f"MOST = {most}")
        body = "    return 'native' if problem.m <= MOST else None"
        (folder / "mine.py").write_text(f"from kernelpick import hookimpl\n{start}{body}")
        selectors.append(Selector("g76", plugins=[folder / "mine.py"]))
    for _ in range(2):
        assert [each.select_gemm_kernel(SMALL).plugin for each in selectors] == ["bifrost", "mine"]
    assert "limits" not in sys.modules
    assert not [entry for entry in sys.path if "up-to" in entry]


CLASHING = """
from kernelpick import Target, hookimpl

@hookimpl
def register_targets():
    return [
        Target("cortex-a76", like="cortex-a55"),
        Target("acme-c1", like="cortex-a76"),
        Target("acme-lost", like="nothing"),
        Target("acme-x1", like="g76"),
    ]
"""


@pytest.mark.parametrize(
    ("name", "message"),
    [
        *(
            (name, "acme and the catalogue both define cortex-a76")
            for name in ("cortex-a76", "Cortex-A76+nodot", "raspberry-pi-5", "acme-c1")
        ),
        ("acme-lost", "like the unknown 'nothing'"),
    ],
)
def test_a_faulty_target_stops_only_the_questions_about_it(install, name, message):
    install("acme", CLASHING)
    with pytest.raises(PluginError, match=f"{message}.*KERNELPICK_DISABLE=acme"):
        Selector(name)
    for other in ("g76", "acme-x1"):
        assert Selector(other).select_gemm_kernel(LARGE).answer == "reshaped"


def test_the_listings_and_check_survive_a_clash(install):
    install("acme", CLASHING)
    assert "both define cortex-a76" in run("plugins").stdout
    assert run("targets").exit_code == 0
    checked = run("check", "acme")
    assert (checked.exit_code, "finding [clash] acme" in checked.stdout) == (1, True)


@pytest.mark.parametrize("how", recorded.PATHS)
@pytest.mark.parametrize("architecture", ["bifrost", "acme"])
def test_declaring_an_architecture_does_not_hide_a_fallback(monkeypatch, architecture, how):
    monkeypatch.setenv("KERNELPICK_DISABLE", "bifrost")
    table = Rules(rule("small", m < 64, use("native")))
    partial = plugin("partial", ARCHITECTURES=[architecture], select_gemm_kernel=table)
    target = "g76" if architecture == "bifrost" else Target("acme-x1", "acme", fp16=True)
    small, large = map(Selector(target, plugins=[partial]).select_gemm_kernel, (SMALL, LARGE))
    assert (small.plugin, small.fallback) == ("partial", False)
    assert (large.plugin, large.fallback, large.verified) == ("default", True, False)
    strict = Selector(target, plugins=[partial], strict=True)
    assert answers_by(how, strict, "gemm", [vars(SMALL)]) == [{"kernel": "native"}]
    with pytest.raises(MissingPluginError, match="a fallback is refused"):
        answers_by(how, strict, "gemm", [vars(LARGE)])


@pytest.mark.parametrize(
    "command",
    ["plan resnet50", "select gemm --m 8 --n 8 --k 8", "diff resnet50", "batch gemm -"],
)
def test_what_a_plugin_prints_goes_to_stderr(tmp_path, command):
    chatty = EXPERIMENT.replace("    if target", "    print('asked')\n    if target")
    results = []
    for folder, text in (("quiet", EXPERIMENT), ("chatty", f"print('loaded')\n{chatty}")):
        (tmp_path / folder).mkdir()
        (file := tmp_path / folder / "experiment.py").write_text(text)
        results.append(run(*command.split(), "-t", "g76", "--plugin", file, stdin="m,n,k\n8,8,8\n"))
    assert results[0].stdout
    assert results[1].stdout == results[0].stdout
    assert set(results[1].stderr.split()) == {"loaded", "asked"}


def test_anyones_stand_in_is_a_fallback_at_any_depth():
    inner = Rules(rule("guess", m < 64, use("native"), fallback=True))
    mine = plugin("mine", select_gemm_kernel=Rules(rule("outer", m > 1, inner)))
    assert Selector("g76", plugins=[mine]).select_gemm_kernel(SMALL).fallback
    strict = Selector("g76", plugins=[mine], strict=True)
    assert not strict.select_gemm_kernel(LARGE).fallback
    with pytest.raises(MissingPluginError, match="only stands in"):
        strict.select_gemm_kernel(SMALL)
