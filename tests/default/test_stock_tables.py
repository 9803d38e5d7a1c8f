"""How the stock tables are written: today's apart from history, and each need with a name."""

import pytest

from kernelpick import Gemm, Selector, TiledGemm
from kernelpick.default.conv_needs import DIRECT, NEEDS
from kernelpick.default.gemm_needs import CONFIG_NEEDS, KERNEL_NEEDS
from kernelpick.default.layer import conv, gemm, refusals
from kernelpick.explain import explain
from kernelpick.questions.kinds import KINDS
from kernelpick.rules.expr import subexpressions
from kernelpick.rules.walk import expressions_in
from processes import python

PACKAGES = [
    "kernelpick.default",
    "kernelpick_midgard",
    "kernelpick_bifrost",
    "kernelpick_valhall",
    "kernelpick_cpu_neon_sve",
    "kernelpick_pytorch",
]
IMPORT_TODAYS_MODULES = """
import importlib, pathlib, sys
for package in sys.argv[1:]:
    folder = pathlib.Path(importlib.import_module(package).__file__).parent
    for file in folder.rglob("*.py"):
        parts = file.relative_to(folder).with_suffix("").parts
        if "retired" not in parts:
            importlib.import_module(".".join([package, *parts]).removesuffix(".__init__"))
print(*(name for name in sys.modules if name.startswith(tuple(sys.argv[1:]))))
"""


def needs_in(*roots):
    return [node for node in subexpressions(*roots) if node.op == "need"]


def test_todays_tables_import_no_history():
    loaded = python("-c", IMPORT_TODAYS_MODULES, *PACKAGES).split()
    assert "kernelpick_bifrost.gemm_reshaped" in loaded
    assert [name for name in loaded if "retired" in name] == []


@pytest.mark.parametrize("target", ["mali-t800", "mali-g76", "mali-g715", "neoverse-v1"])
def test_every_need_has_a_name(target):
    selector = Selector(target)
    chains = [selector.chain(kind) for kind in KINDS if selector.knows(kind)]
    tables = [source.table for chain in chains for source in chain.sources]
    needs = [
        need for table in tables for need in needs_in(*expressions_in(table), *table.needs.values())
    ]
    assert needs
    assert [need.about for need in needs if not need.name] == []


GEMM_NEEDS = (*KERNEL_NEEDS.values(), *CONFIG_NEEDS.values())
# The names that the layer's rules list, and the needs that they are looked for among.
LISTS = {
    "met-by-every-layer": (refusals.MET_BY_EVERY_LAYER, (*GEMM_NEEDS, *NEEDS.values())),
    "met-by-kernel": (gemm.MET_BY_KERNEL, CONFIG_NEEDS.values()),
    "met-by-floats": (gemm.MET_BY_FLOATS, GEMM_NEEDS),
    "block-defects": (gemm.BLOCK_DEFECTS, CONFIG_NEEDS.values()),
    "listed-shape": (conv.LISTED_SHAPE, [DIRECT]),
}


@pytest.mark.parametrize(("listed", "needs"), LISTS.values(), ids=LISTS)
def test_every_need_that_a_layer_lists_exists(listed, needs):
    assert set(listed) - {need.name for need in needs_in(*needs)} == set()


@pytest.mark.parametrize(
    ("sizes", "name", "is_blamed"),
    [
        ({"m": 64, "n": 64, "k": 64}, "reshaped/g78-f32/tiny", False),
        ({"m": 160, "n": 128, "k": 64}, "reshaped/g78-f32/small/shallow", False),
        ({"m": 160, "n": 160, "k": 640}, "reshaped/g78-f32/small", True),
        ({"m": 160, "n": 192, "k": 64}, "reshaped/g78-f32/medium/smaller", True),
    ],
)
def test_a_forced_image_is_blamed_only_where_it_can_fail(sizes, name, is_blamed):
    found = explain(Selector("mali-g78"), "gemm-config", TiledGemm(kernel="reshaped", **sizes))
    assert (found.decision.rule, bool(found.defect)) == (name, is_blamed)


def test_a_marked_table_that_is_passed_over_still_shows_its_threshold():
    problem = TiledGemm(kernel="reshaped", m=4096, n=4096, k=4096)
    steps = explain(Selector("mali-g78"), "gemm-config", problem).steps
    assert ("reshaped/g78-f32/medium", False) in [(step.rule, step.held) for step in steps]


@pytest.mark.parametrize("target", ["mali-t800", "mali-g76", "mali-g77"])
@pytest.mark.parametrize("release", ["21.08", "52.3.0"])
def test_every_architecture_names_the_same_rules_alike(target, release):
    selector = Selector(target, release)
    changing = selector.select_gemm_kernel(Gemm(m=8, n=8, k=8, rhs_constant=False))
    assert changing.rule.removeprefix("float/") == "changing-rhs"
    assert selector.select_gemm_kernel(Gemm(m=8, n=8, k=8, dtype="s32")).rule == "data-type"
    narrow = TiledGemm(kernel="reshaped", m=8, n=4, k=8, dtype="qasymm8")
    assert selector.configure_reshaped(narrow).rule.endswith("q8/narrow")
