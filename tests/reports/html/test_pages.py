"""What the reports hold, with no browser."""

import pytest

from command import run
from kernelpick import Selector
from kernelpick.lowering import plan_model
from kernelpick.models.model import Model, Node
from kernelpick.questions.problems import Layer
from kernelpick.reports.html import plan_html, plan_page
from plugin_objects import plugin

LAYERS = "name,op,m,n,k\nfirst,fc,64,600,256\n"


def page_of(sizes, plugins=()):
    nodes = (Node(f"fc{i}", "Gemm", Layer(op="fc", m=m, n=64, k=64)) for i, m in enumerate(sizes))
    selector = Selector("g76", plugins=plugins)
    return plan_html([plan_model(Model("net", tuple(nodes)), selector)], [selector])


def test_without_matplotlib_only_the_maps_are_missing(no_matplotlib):
    page = page_of([64])
    assert "The maps need matplotlib" in page
    assert "<img" not in page
    assert "Kernel type: reshaped_only_rhs" in page


@pytest.mark.slow
def test_ten_thousand_equal_layers_share_one_explanation(no_matplotlib):
    page = page_of([64] * 10_000)
    assert page.count("Kernel type:") == 1
    assert len(page) < 4_000_000


def test_past_the_limit_the_lightest_layers_get_just_their_rules(no_matplotlib, monkeypatch):
    monkeypatch.setattr(plan_page, "MOST_EXPLAINED", 2)
    page = page_of([1, 300, 200])
    assert page.count("Kernel type:") == 2
    assert "by rule <code>one-row</code> of bifrost" in page


def test_a_fallback_is_marked_and_names_the_package(no_matplotlib, monkeypatch):
    monkeypatch.setenv("KERNELPICK_DISABLE", "bifrost")
    page = page_of([64])
    assert ">1 fallback<" in page
    assert "install kernelpick-bifrost" in page


def test_a_plugin_that_fails_away_from_the_model_costs_only_its_map():
    mine = plugin(select_gemm_kernel=lambda problem: "native" if 64 // (problem.m - 1) else None)
    page = page_of([32], [mine])
    assert "No gemm map for mali-g76" in page
    assert ">1 override<" in page


def test_a_diff_with_nothing_in_it():
    result = run("diff", "-", "-t", "g76", "--from", "52.2.0", "--format", "html", stdin=LAYERS)
    assert result.exit_code == 0
    assert "No differences in 1 layer" in result.stdout
    assert "<table" not in result.stdout


def test_a_diff_of_problems(no_matplotlib):
    problems = "m,n,k,dtype\n12544,64,147,f16\n"
    sides = ("--from", "20.08", "--to", "20.11", "--format", "html")
    result = run("diff", "-", "--kind", "gemm", "-t", "g76", *sides, stdin=problems)
    assert "Problems that differ" in result.stdout


def test_a_diff_on_every_target_says_which_could_not_be_compared(no_matplotlib):
    sides = ("--from", "20.08", "--to", "20.11", "--format", "html")
    page = run("diff", "-", "-t", "all", "--dtype", "f16", *sides, stdin=LAYERS).stdout
    assert "<option>mali-g76</option>" in page
    assert "ACL 20.08 does not know mali-g715" in page


def test_a_saved_plan_shows_the_rules_that_it_recorded(tmp_path):
    saved = tmp_path / "saved.json"
    run("plan", "-", "-t", "g76", "--format", "json", "-o", saved, stdin=LAYERS)
    changed = LAYERS.replace("600", "60") + "second,fc,8,8,8\n"
    page = run("diff", "-", "--from", saved, "--format", "html", stdin=changed).stdout
    assert "by rule <code>g76-f32/shallow-wide</code>" in page
    assert ">reshaped</span>" in page
    assert ">added</span>" in page
