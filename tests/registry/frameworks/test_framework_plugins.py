"""Frameworks in Python: their names, owners and spans."""

import pickle

import pytest

from kernelpick import (
    CpuGemm,
    Framework,
    InputError,
    Layer,
    MissingPluginError,
    NotKnownError,
    PluginError,
    Route,
    Selector,
)
from kernelpick.lowering import plan_model, with_settings
from kernelpick.models import Model
from kernelpick.models.model import Gap, Node
from kernelpick.quantities import m
from kernelpick.questions.problems import CpuOp
from kernelpick.registry import Registry
from kernelpick.rules import Rules, during, rule, use
from kernelpick.testing import assert_plan_pinned
from origins import decisions
from plugin_objects import plugin

ROW, ROWS = (Layer(op="fc", m=rows, n=64, k=64, threads=4) for rows in (1, 64))


def acme(via="acme", *plugins, **options):
    return Selector("graviton3", via=via, plugins=["acme.py", *plugins], **options)


@pytest.mark.parametrize(
    ("given", "found", "release"),
    [
        ("acme", "acme-1.10", "52.6.0"),
        (" ACME-1.9.0+cpu", "acme-1.9", "52.6.0"),
        ("acme-1.2", "acme-1.2.1", "25.02"),
    ],
)
def test_a_name_gives_a_version_and_its_release(given, found, release):
    selector = pickle.loads(pickle.dumps(acme(given)))
    assert (selector.via, selector.release) == (found, release)


@pytest.mark.parametrize(
    ("via", "error", "text"),
    [
        ("acme-1.1", NotKnownError, "known ones are: acme-1.2.1, acme-1.9, acme-1.10"),
        ("acme-1.2.0", NotKnownError, "not a known version"),
        ("acne", InputError, "unknown framework 'acne'.*acme"),
        ("", InputError, "unknown framework"),
        ("pytorch", MissingPluginError, "install kernelpick-pytorch"),
        ("onednn-3.12", MissingPluginError, "install kernelpick-pytorch"),
    ],
)
def test_nothing_is_guessed_from_a_name(via, error, text):
    with pytest.raises(error, match=text):
        acme(via)


def test_a_gpu_takes_no_framework():
    with pytest.raises(InputError, match="CPUs only, and mali-g76 is a GPU"):
        Selector("g76", via="acme", plugins=["acme.py"])


def test_a_log_header_finds_only_its_own_build():
    find = Registry(["acme.py"]).frameworks.find
    assert (
        str(find("acme", "1.10.0", "abc123def")) == str(find("acme", "1.10", "N/A")) == "acme-1.10"
    )
    assert find("acme", "1.10.0", "fff") is find("acme", "1.10.1") is find("acme", "x") is None


def test_another_framework_keeps_only_a_release_that_was_given():
    assert acme().through("acme-1.2").release == "25.02"
    assert acme(release="52.3.0").through("acme-1.2").release == "52.3.0"


@pytest.mark.parametrize(
    ("via", "problem", "backend"),
    [("acme-1.9", ROW, "acl"), ("acme-1.10", ROW, "blas"), ("acme-1.10", ROWS, "acl")],
)
def test_every_evaluator_reads_a_span_of_versions(via, problem, backend):
    selector = acme(via)
    (decision,) = decisions(selector, "backend", [problem])
    assert (decision.answer.backend, decision.plugin, decision.verified) == (backend, "acme", False)
    assert decision == selector.batch("backend", **vars(problem)).decision(0)
    kernel = selector.select_cpu_gemm_kernel(CpuGemm(m=problem.m, n=64, k=64)).answer
    assert decision.answer.kernel == (kernel if backend == "acl" else "")


@pytest.mark.parametrize(
    ("via", "holds"), [("acme-1.9", True), ("acme-1.10", False), (None, False)]
)
def test_a_span_holds_only_through_its_framework(via, holds):
    table = Rules(rule("old", during(until="acme-1.10"), use(Route("native", "mine"))))
    decision = acme(via, plugin(select_backend=table)).select_backend(ROWS)
    assert (decision.rule == "old") is holds


def test_an_override_of_acl_flows_through_and_gets_the_credit():
    mine = plugin(select_cpu_gemm_kernel=Rules(rule("all", m > 0, use("my_kernel"))))
    decision = acme("acme", mine).select_backend(ROWS)
    assert (decision.answer.kernel, decision.plugin, decision.rule) == ("my_kernel", "mine", "all")


def test_a_framework_passes_on_to_those_that_it_bundles_and_is_then_unknown():
    frameworks = [
        Framework("top", "1", release="52.6.0", bundles=["acme-1.10"]),
        Framework("alone", "1", release="52.6.0"),
    ]
    table = Rules(rule("big", m > 8, use(Route("native", "top"))))
    top = plugin(register_frameworks=frameworks, select_backend=table)
    assert [acme("top", top).select_backend(p).rule for p in (ROWS, ROW)] == ["big", "few-rows"]
    assert acme("alone", top).select_backend(ROW).answer == "unknown"
    assert acme("acme", top).select_backend(ROWS).plugin == "acme"


def test_the_owner_of_a_framework_within_sees_its_own_at_any_depth():
    seen = []
    middle = Framework("middle", "1", release="52.6.0", bundles=["acme-1.10"])
    inner = plugin(
        register_frameworks=middle, select_backend=lambda framework: seen.append(framework)
    )
    outer = plugin(
        register_frameworks=Framework(
            "top", "1", release="52.6.0", bundles=["middle-1"], recorded_on=["neoverse-v1"]
        )
    )
    selector = acme("top", inner, outer)
    assert (selector.select_backend(ROW).rule, seen) == ("few-rows", [middle])
    assert selector.framework.recorded_on == ()


def test_two_plugins_cannot_define_one_version():
    twin = plugin(register_frameworks=Framework("acme", "1.10.0", release="52.6.0"))
    with pytest.raises(PluginError, match=r"both define acme-1\.10"):
        acme("acme", twin)
    assert acme("acme-1.9", twin).via == "acme-1.9"


@pytest.mark.parametrize(
    "fault", [{"name": "Acme"}, {"version": 1.2}, {"defaults": {"layuot": "nchw"}}]
)
def test_a_framework_is_checked_when_made(fault):
    with pytest.raises(InputError):
        Framework(**{"name": "acme", "version": "1.2", "release": "52.6.0"} | fault)


def test_with_no_framework_acl_is_called_directly():
    selector = acme(None)
    layer = selector.select_layer_kernel(ROWS).answer
    assert selector.select_backend(ROWS).answer == Route("acl", layer.method, layer.cl_kernel)


def test_a_plan_shows_nothing_else_as_a_choice_of_acl():
    nodes = (
        Node("row", "Gemm", ROW),
        Node("add", "Add", CpuOp(op="add", dtype="f32")),
        Node("grouped", "Conv", gap=Gap.CANNOT_RUN),
    )
    row, add, grouped = plan_model(Model("net", nodes), acme()).nodes
    assert (row.backend, row.kernel.cl_kernel, row.steps, row.gemm) == ("blas", "", (), None)
    assert (add.status, add.kernel, grouped.status) == ("not planned", None, "not modelled")


def test_one_thread_counts_only_when_it_is_stated():
    model = Model("net", (Node("fc", "Gemm", Layer(op="fc", m=64, n=64, k=64)),))
    with pytest.raises(InputError, match="depends on threads"):
        plan_model(model, acme())
    (planned,) = plan_model(with_settings(model, threads=1), acme()).nodes
    assert planned.decision.rule == "one-thread"


def test_a_pin_keeps_its_framework(update_pin):
    options = {"plugins": ["acme.py"], "threads": 4}
    update_pin("net.csv", "pin.json", "graviton3", via="acme-1.9", **options)
    update_pin("net.csv", "pin.json", **options)
    assert_plan_pinned("net.csv", "pin.json", **options)
    with pytest.raises(AssertionError, match=r'(?s)1 layer left ACL.*via="acme-1\.9"'):
        assert_plan_pinned("net.csv", "pin.json", via="acme", **options)


def test_a_framework_whose_plugin_is_not_loaded_is_refused():
    with pytest.raises(InputError, match=r"unknown framework 'acme-1\.10'"):
        Selector("graviton3", via=acme().framework)


def test_a_selector_takes_anothers_via_even_if_that_is_none():
    assert acme().through(Selector("graviton3").via).framework is None


def test_a_framework_in_the_wrong_place_is_sent_to_the_right_one():
    with pytest.raises(InputError, match="not a release of ACL: give it as --via"):
        acme(None, release="acme-1.9")
    with pytest.raises(InputError, match=r"make a Selector\(via=\.\.\.\) for each"):
        acme().batch("backend", **vars(ROW), via=["acme-1.9"])


def test_a_span_of_a_misspelt_framework_is_an_error_and_that_of_a_stock_one_is_not():
    def since(version):
        table = Rules(rule("mine", True, use(Route("native", "mine")), since=version))
        return acme("acme", plugin(select_backend=table)).select_backend(ROW)

    assert since("pytorch-2.9.1").plugin == "acme"
    with pytest.raises(PluginError, match=r"the framework 'acne'\. Did you mean acme"):
        since("acne-1.9")
