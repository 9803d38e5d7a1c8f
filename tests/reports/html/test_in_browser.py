"""The reports, as a person meets them."""

import functools

import pytest

from command import run
from conv_cases import spelt_out
from kernelpick import Selector
from kernelpick.diff import Side
from kernelpick.diff.answered import answers_in
from kernelpick.diff.criteria import DiffCriteria
from kernelpick.diff.layers import diff_answers
from kernelpick.lowering import plan_model
from kernelpick.models.model import Gap, Model, Node
from kernelpick.quantities import m
from kernelpick.questions.problems import Layer
from kernelpick.reports.html import diff_html, plan_html
from kernelpick.rules import Rules, otherwise, rule, use
from plugin_objects import plugin

pytestmark = pytest.mark.slow

IMG = "<img src=x onerror=alert(1)>"
MARKUP = f"</script></title></template>\"'{IMG}"


def fc(name, m, n=600, k=256):
    return Node(name, "Gemm", Layer(op="fc", m=m, n=n, k=k))


# On mali-g76, f32 GEMMs with a small k are reshaped from n = 545.
NET = Model("net", (fc("fc10", 90), fc("fc9", 1000, n=540), fc("head", 1), fc("twin", 90)))


@functools.cache
def report(model=NET, target="g76"):
    selector = Selector(target)
    return plan_html([plan_model(model, selector)], [selector])


def names(page):
    return page.locator("#rows tbody th button").all_inner_texts()


def test_sorting_by_keyboard(visit):
    page = visit(report())
    assert names(page) == ["fc10", "fc9", "head", "twin"]
    for column, direction, expected in [
        ("Node", "ascending", ["fc9", "fc10", "head", "twin"]),
        ("MACs", "descending", ["fc9", "fc10", "twin", "head"]),
        ("MACs", "ascending", ["head", "fc10", "twin", "fc9"]),
    ]:
        page.get_by_role("button", name=column, exact=True).press("Enter")
        assert names(page) == expected
        assert page.locator(f"th[aria-sort={direction}]").all_inner_texts() == [column]


def test_filtering(visit):
    page = visit(report())
    page.get_by_label("Filter").fill("FC1 90x600")
    assert names(page) == ["fc10"]
    assert page.get_by_role("status").inner_text() == "1 of 4 rows"
    page.get_by_label("Filter").fill("")
    page.get_by_label("Marked").select_option("near a threshold")
    assert names(page) == ["fc9"]


def test_an_explanation_opens_by_keyboard_and_follows_its_row(visit):
    page = visit(report())
    focused, opener = page.locator(":focus"), page.get_by_role("button", name="fc9")
    for _ in range(20):
        page.keyboard.press("Tab")
        assert focused.evaluate("e => getComputedStyle(e).outlineStyle") == "solid"
        if focused.inner_text() == "fc9":
            break
    page.keyboard.press("Enter")
    assert opener.get_attribute("aria-expanded") == "true"
    text = page.locator(f"#{opener.get_attribute('aria-controls')}").inner_text()
    assert "n = 540 <= 544" in text
    assert "Near a threshold: at n=545" in text
    page.get_by_role("button", name="MACs").click()
    assert page.locator("#rows tbody tr").nth(1).get_attribute("class") == "detail"
    opener.press("Space")
    assert opener.get_attribute("aria-expanded") == "false"
    assert page.locator(".detail").count() == 0
    page.get_by_role("cell", name="fc 1x600x256").click()
    assert "one-row" in page.locator(".detail").inner_text()


def test_the_page_and_its_maps_follow_the_colour_scheme(visit):
    brightness = """async () => {
        const image = document.querySelector("figure img");
        await image.decode();
        const canvas = new OffscreenCanvas(9, 9).getContext("2d");
        canvas.drawImage(image, 0, 0);
        const style = getComputedStyle(document.body);
        const red = (colour) => Number(colour.match(/\\d+/)[0]);
        const corner = canvas.getImageData(4, 4, 1, 1).data[0];
        return [red(style.backgroundColor), corner, red(style.color)];
    }"""
    *paper, ink = visit(report(), color_scheme="light").evaluate(brightness)
    assert min(paper) > 200 > 60 > ink
    *paper, ink = visit(report(), color_scheme="dark").evaluate(brightness)
    assert ink > 200 > 60 > max(paper)


def test_a_narrow_window_needs_no_sideways_scrolling(visit):
    model = Model("n" * 200, (fc("/long/" * 50, 64),))
    page = visit(report(model), viewport={"width": 360, "height": 700})
    page.locator("#rows tbody button").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("#rows").bounding_box()["width"] <= 360


def test_the_policy_stops_any_other_script(visit):
    page = visit(report().replace("</main>", "</main><script>window.ran = true</script>"))
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in page.faults.pop()


@pytest.mark.parametrize("form", ["plan", "diff"])
def test_names_show_as_text(visit, form):
    # A rule's name cannot hold a slash, but the path of two rules has one.
    inner = Rules(otherwise(use("native"), MARKUP, name=f"script>{IMG}"))
    table = Rules(rule("<", m > 0, inner, MARKUP))
    new = Selector("g76", plugins=[plugin(select_gemm_kernel=table)])
    gaps = (Node(MARKUP, MARKUP, gap=gap, note=MARKUP) for gap in Gap)
    model = Model(MARKUP, (fc(IMG, 64), fc(MARKUP, 32), fc("a\u202eb", 16), *gaps))
    plan, old = plan_model(model, new), Selector("g76")
    if form == "plan":
        page = visit(plan_html([plan], [new]))
    else:
        sides = (Side(label, "mali-g76", "52.3.0", s) for label, s in (("old", old), (IMG, new)))
        answers = answers_in(plan_model(model, old)), answers_in(plan)
        page = visit(
            diff_html([diff_answers(model.name, *answers, *sides, DiffCriteria(None, None))])
        )
    for button in page.locator("#rows tbody button").all():
        button.click()
    assert names(page)[:3] == [IMG, f"…template>\"'{IMG}", "a\\u202eb"]
    assert page.locator("#rows tbody button").nth(1).get_attribute("title") == MARKUP
    assert MARKUP in page.locator(".detail .code").all_inner_texts()
    assert page.title().startswith(MARKUP)
    assert page.locator("h1").inner_text().startswith(MARKUP)
    assert f"</script>{IMG}" in " ".join(page.locator(".detail").first.inner_text().split())
    assert page.locator("script").count() == 1
    assert page.locator("img").count() == page.locator("figure img").count() > 0


def test_a_rejected_layer_comes_first_with_its_cause(visit, no_matplotlib):
    sizes = spelt_out(size=20, channels=(18264, 53), kernel=3, pad=1)
    layer = Layer(op="conv", dtype="f16", fast_math=True, **sizes)
    page = visit(report(Model("net", (fc("fine", 8), Node("deep", "Conv", layer))), "g715"))
    alert = page.get_by_role("alert")
    assert "ACL cannot run 1 of the nodes" in alert.inner_text()
    assert f"deep (Conv): {Selector('g715').select('layer', layer).reason}" in alert.inner_text()
    assert alert.bounding_box()["y"] < page.locator(".summary").bounding_box()["y"]


def test_a_long_table_comes_a_page_at_a_time(visit, no_matplotlib):
    page = visit(report(Model("long", tuple(fc(f"fc{i}", 64) for i in range(700)))))
    assert page.get_by_role("status").inner_text() == "the first 500 of 700 rows"
    page.get_by_label("Filter").fill("fc699")
    assert names(page) == ["fc699"]
    page.get_by_label("Filter").fill("")
    page.locator("#more").press("Enter")
    assert len(names(page)) == 700
    assert page.locator(":focus").inner_text() == "fc500"


def test_a_gpu_and_a_cpu_in_one_plan(visit):
    layers = "name,op,m,n,k,b\nscores,matmul,128,128,64,12\n"
    result = run("plan", "-", "-t", "g76,graviton3", "--format", "html", stdin=layers)
    page = visit(result.stdout)
    page.get_by_label("Target").select_option("neoverse-v1")
    assert page.locator("#rows .target").all_inner_texts() == ["neoverse-v1"]
    page.get_by_role("button", name="scores").click()
    assert "Ranked by ACL's estimate" in page.locator(".detail").inner_text()
    assert "GEMM kernel: neoverse-v1, ACL 53.2.0" in page.locator("figure h3").all_inner_texts()


def test_a_diff_explains_both_sides(visit):
    layers = "name,op,dtype,m,n,k\nwide,fc,f16,12544,64,147\n"
    sides = ("--from", "20.08", "--to", "20.11")
    page = visit(run("diff", "-", "-t", "g76", *sides, "--format", "html", stdin=layers).stdout)
    assert "An equal choice does not mean equal speed" in page.locator("header").inner_text()
    assert "1 of 1 layer differs" in page.locator("#summary").inner_text()
    assert page.locator("del").first.inner_text() == "reshaped"
    assert page.locator("ins").first.inner_text() == "reshaped_only_rhs"
    page.locator("#rows tbody button").press("Enter")
    old, new, *_ = page.locator(".detail .explanation").all_inner_texts()
    assert "ACL 20.08" in old
    assert "k = 147 <= 212" in new
    assert "ACL 20.08 → ACL 20.11" in page.locator("figure h3").first.inner_text()


def test_a_sweep_has_a_row_for_each_region_with_its_targets_and_both_explanations(visit):
    sides = "--from", "before-g71-gemm-fix", "--to", "g71-gemm-fix"
    page = visit(run("diff", "-t", "g71,g72,g76", *sides, "--format", "html").stdout)
    assert "No differences on mali-g76." in page.inner_text("#summary")
    page.select_option("select[data-class=target]", "mali-g72")
    page.fill("#filter", "reshaped_only_rhs native_v1")
    assert page.locator("#rows .target").all_inner_texts() == ["mali-g71", "mali-g72"]
    page.get_by_role("button", name="m=2 n=16 k=1 dtype=f32").press("Enter")
    old, new = page.locator(".detail .explanation").all_inner_texts()
    assert old.startswith("Kernel type: reshaped_only_rhs")
    assert new.startswith("Kernel type: native_v1")
    assert "reshaped_only_rhs → native_v1" in page.get_attribute("figure img", "alt")
