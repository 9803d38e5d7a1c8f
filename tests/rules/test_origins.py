"""Who gets the credit for a decision, and when it is verified, in each evaluator."""

import pytest

from kernelpick import Conv, Gemm, GemmConfig, Layer, Selector, Target, hookimpl
from kernelpick.quantities import k, m, n
from kernelpick.rules import Rules, refuse, rule, unknown, use
from kernelpick.rules.walk import path_name
from origins import decisions
from plugin_objects import plugin
from problems import random_problems


def override(hook, *rules, name="Experiment"):
    return plugin(name, **{hook: Rules(*rules)})


class Function:
    @hookimpl
    def select_conv_method(self, problem):
        return "gemm" if problem.in_c % 2 else None


FEW_ROWS = override("select_gemm_kernel", rule("few-rows", m < 64, use("native"), "measured"))
OVERRIDES = {
    "stock": [],
    "kernel type": [FEW_ROWS],
    "blocks": [override("configure_reshaped", rule("odd", n % 2 == 1, use(GemmConfig(9, 4, 4))))],
    "unknown": [override("configure_matmul", rule("deep", k > 99, unknown("not measured")))],
    "function and table": [Function, FEW_ROWS],
    "two in a tier": [
        FEW_ROWS,
        override("select_gemm_kernel", rule("huge", m > 999, refuse("no")), name="Other"),
    ],
    "cpu kernel": [override("select_cpu_gemm_kernel", rule("mine", m < 64, use("my_gemm")))],
}


@pytest.mark.slow
@pytest.mark.parametrize("plugins", OVERRIDES.values(), ids=OVERRIDES)
@pytest.mark.parametrize(
    ("target", "release"), [("g76", None), ("g715", None), ("g77", "23.05"), ("graviton3", None)]
)
def test_the_evaluators_agree_on_where_a_layer_came_from(target, release, plugins):
    problems = random_problems("layer", 150)
    found = decisions(Selector(target, release, plugins), "layer", problems)
    stock = ("default", "cpu-neon-sve")
    assert all(decision.plugin in stock or not decision.verified for decision in found)


def test_a_layer_names_the_override_that_had_a_hand_in_it():
    layers = [Layer(op="fc", m=rows, n=128, k=1152) for rows in (32, 784)]
    changed, stock = decisions(Selector("g76", plugins=[FEW_ROWS]), "layer", layers)
    assert (changed.plugin, changed.rule, changed.reason) == ("Experiment", "few-rows", "measured")
    assert (changed.verified, stock.plugin, stock.verified) == (False, "default", True)


def test_columns_keep_the_parts_of_each_layer():
    columns = Selector("g76", plugins=[FEW_ROWS]).batch(
        "layer", op="fc", m=[32, 784], n=128, k=1152
    )
    parts = [
        [(kind.name, origin.source.plugin) for kind, origin in columns.parts(row)] for row in (0, 1)
    ]
    assert parts == [[("gemm", "Experiment")], [("gemm", "bifrost"), ("gemm-config", "bifrost")]]
    assert path_name(columns.parts(1)[0][1].path) == "g76-f32/deep"


def test_an_answer_that_an_override_steered_is_not_verified():
    conv = Conv(in_h=56, in_w=56, in_c=64, out_c=64, kernel_h=3, kernel_w=3)
    no_winograd = override("select_gemm_kernel", rule("no", k == 64, refuse("no kernel")))
    (stock,), (steered,) = (
        decisions(Selector("g76", plugins=plugins), "conv", [conv])
        for plugins in ([], [no_winograd])
    )
    assert (stock.answer, stock.verified) == ("winograd", True)
    assert (steered.answer, steered.plugin, steered.verified) == ("gemm", "default", False)


class Acme:
    @hookimpl
    def register_targets(self):
        return [Target("acme-x1", like="g76")]


@pytest.mark.parametrize(
    ("target", "plugins", "verified"),
    [
        pytest.param("g76", [], True, id="stock"),
        pytest.param("g76", [Acme], True, id="beside a plugin"),
        pytest.param("g76", [FEW_ROWS], False, id="an override"),
        pytest.param("acme-x1", [Acme], False, id="a plugin's target"),
        pytest.param(Target("mali-g76", like="g76", dot8=False), [], False, id="other facts"),
    ],
)
def test_only_stock_rules_on_recorded_facts_are_verified(target, plugins, verified):
    (decision,) = decisions(Selector(target, plugins=plugins), "gemm", [Gemm(32, 128, 1152)])
    assert decision.verified == verified


def test_neither_a_fallback_nor_an_unknown_is_verified(monkeypatch):
    too_large = Layer(op="fc", m=2**16, n=2**16, k=1)
    (whole,) = decisions(Selector("g76"), "layer", [too_large])
    (part,) = decisions(Selector("g76", "22.02"), "layer", [Layer(op="fc", m=8, n=8, k=8)])
    assert (whole.answer, whole.verified) == ("unknown", False)
    assert (part.answer.cl_kernel, part.verified) == ("unknown", False)
    monkeypatch.setenv("KERNELPICK_DISABLE", "bifrost")
    (fallback,) = decisions(Selector("g76"), "gemm", [Gemm(8, 8, 8)])
    assert (fallback.fallback, fallback.verified) == (True, False)
