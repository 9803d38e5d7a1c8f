"""The name that a rule or a function knows a GPU by."""

import pytest

from command import run
from kernelpick import (
    Gemm,
    InputError,
    PluginError,
    Selector,
    hookimpl,
)
from kernelpick.quantities import has_fp16acc, m, target_name
from kernelpick.rules import Rules, rule, use
from mlgo_files import mlgo_text
from plugin_files import hook, write_plugin
from plugin_objects import plugin

PROBLEM = Gemm(m=4096, n=64, k=64)


def override(condition):
    return plugin(select_gemm_kernel=Rules(rule("mine", condition, use("native"))))


def function(test):
    return plugin(
        select_gemm_kernel=lambda target, problem: "native" if test(target.name) else None
    )


@hookimpl(specname="select_gemm_kernel")
def by_function(target, problem):
    return "native" if target.name == "mali-5thgen" and target.fp16acc else None


@hookimpl(specname="select_gemm_kernel")
def by_table():
    return Rules(rule("mine", (target_name == "mali-5thgen") & has_fp16acc, use("native")))


@pytest.mark.parametrize("given", [by_function, by_table])
def test_rules_see_the_bare_name_and_decisions_have_the_whole_one(given):
    decision = Selector("mali-5thgen+fp16acc", plugins=[given]).select_gemm_kernel(PROBLEM)
    assert (decision.answer, decision.target) == ("native", "mali-5thgen+fp16acc")
    assert Selector("mali-5thgen", plugins=[given]).select("gemm", PROBLEM).answer != "native"


def test_a_switch_keeps_the_stock_rules_of_the_name():
    plain, switched = (Selector(name).select("gemm", PROBLEM) for name in ("g76", "g76+nodot8"))
    assert (switched.plugin, switched.rule) == (plain.plugin, plain.rule)
    assert switched.rule.startswith("g76")


def test_an_mlgo_file_goes_by_the_bare_name(tmp_path):
    path = tmp_path / "g76.mlgo"
    path.write_text(mlgo_text(("g76", "f32", "gemm-type", ["l, 0, gemm-type, reshaped"])))
    decision = Selector("g76+nodot8", plugins=[path]).select("gemm", PROBLEM)
    assert (decision.answer, decision.plugin) == ("reshaped", "g76")


@pytest.mark.parametrize(
    "short",
    [
        override(target_name == "g76"),
        override(target_name.isin("G76", "g52") & (m > 1)),
        override(~(target_name != "Mali-G76")),
        function(lambda name: name == "g76"),
        function(lambda name: name in ("g52", "g76")),
        function(lambda name: not name != "G76"),  # noqa: SIM202
    ],
)
def test_a_short_name_means_the_same_gpu_in_a_rule_or_a_function(short):
    problem = Gemm(m=4096, n=512, k=64)
    found = [Selector(gpu, plugins=[short]).select("gemm", problem) for gpu in ("g76", "g77")]
    assert [decision.answer == "native" for decision in found] == [True, False]


@pytest.mark.parametrize("name", ["mali-g925", "mali-g76+noimages"])
def test_a_name_that_rules_never_see_is_an_error(name):
    with pytest.raises(InputError, match="rules never see the name"):
        target_name.isin(name)
    with pytest.raises(PluginError, match="rules never see the name"):
        Selector("g76", plugins=[function(lambda seen: seen == name)]).select("gemm", Gemm(1, 1, 1))


@pytest.mark.parametrize(
    ("test", "is_refused"),
    [
        ('target.name in {"g76", "g77"}', True),
        ("target.name not in SHORT", True),
        ("SHORT.get(target.name)", True),
        ('target.name in {"mali-g76", "acme-x1"}', False),
        ('SHORT.get(target.name.removeprefix("mali-"))', False),
        ("target.name[5:] in SHORT", False),
    ],
)
def test_a_short_name_in_a_set_or_dict_is_an_error(tmp_path, test, is_refused):
    source = hook("select_gemm_kernel(target, problem)", f"'native' if {test} else None")
    write_plugin(tmp_path / "mine.py", "SHORT = {'g76': 1}", source)
    sizes = ("--m", 4096, "--n", 512, "--k", 64)
    result = run("select", "gemm", "-t", "g76", *sizes, "--plugin", tmp_path / "mine.py")
    assert ("write 'mali-g7" in result.stderr) is is_refused
    assert result.stdout.startswith("Kernel type: native") is not is_refused
