"""A third party's GEMM kernel types and convolution methods, and the fitted rules it ships."""

import csv
import io
import json

import pytest

from command import run
from csv_files import csv_text
from kernelpick import (
    UNKNOWN,
    UNSUPPORTED,
    Gemm,
    InputError,
    Layer,
    LayerKernel,
    PluginError,
    Selector,
    TiledGemm,
)
from kernelpick.check import check_plugins
from kernelpick.quantities import m
from kernelpick.rules import Build, Rules
from origins import decisions
from plugin_files import hook, write_entry_point, write_plugin

ACME = """
from pathlib import Path

from kernelpick import GemmConfig, Target, hookimpl, with_fitted
from kernelpick.gemm_blocks import blocks
from kernelpick.quantities import is_float, k, kernel, kernel_h, m, n, out_c
from kernelpick.rules import (
    Build, Rules, answer_field, fact, given, minimum, need, patch, rule, use, where,
)

OVERRIDES = False
TILED, STRIP = "acme.tiled", "acme.strip"
TILED_RUNS = (
    need(fact("tiles"), "it needs the tile unit")
    & need(is_float, "it takes floats")
    & need(k % 8 == 0, "k must be a multiple of 8")
)
STRIP_RUNS = need(is_float & (kernel_h == 7), "it takes float kernels of 7 rows")
CHOSEN = TILED_RUNS & (m >= 128)
BUILT = "acme_gemm_tiled"
WIDE = blocks(8, 8, 8)
NARROW = kernel == TILED
# more

KERNELS = Rules(
    rule("tiled", CHOSEN, use(TILED), "tall enough for the tile unit"),
    needs={TILED: TILED_RUNS},
    builds={TILED: BUILT},
)
BLOCKS = Rules(
    rule("tiled-wide", (kernel == TILED) & (n > 64), WIDE),
    rule("tiled", NARROW, blocks(8, 4, 8)),
    needs={GemmConfig: given(kernel == TILED, need(answer_field("k0") == 8, "k0 must be 8"))},
)
METHODS = Rules(
    rule("strip", STRIP_RUNS, use(STRIP)),
    needs={STRIP: STRIP_RUNS},
    builds={STRIP: Build("acme_conv_strip", m0=2, n0=minimum(out_c, 16))},
)


@hookimpl
def register_targets():
    return [
        Target("acme-x1", like="mali-g76", facts={"tiles": True}, devices=["Acme X1"]),
        Target("acme-c1", like="cortex-a76"),
    ]


@hookimpl
def select_gemm_kernel(target, release):
    fitted = Path(__file__).with_name("gemm.json")
    return with_fitted(KERNELS, fitted, target, release) if fitted.exists() else KERNELS


@hookimpl
def configure_reshaped():
    return BLOCKS


@hookimpl
def select_conv_method():
    return METHODS
"""
SQUARE = {"op": "conv", "in_h": 56, "in_w": 56, "in_c": 64, "out_c": 128}
POINTWISE = Layer(**SQUARE, kernel_h=1, kernel_w=1)
SEVEN_ROWS = Layer(**SQUARE, kernel_h=7, kernel_w=7)
FC = Layer(op="fc", m=512, n=64, k=64)


@pytest.fixture
def acme(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(more="", swap=("", "")):
        (tmp_path / "acme.py").write_text(ACME.replace("# more", more).replace(*swap))
        return "acme.py"

    return write


def layer(file, problem, target="acme-x1", *others):
    (decision,) = decisions(Selector(target, plugins=[file, *others]), "layer", [problem])
    assert not decision.verified
    return decision


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (FC, LayerKernel("fc", "acme_gemm_tiled", 8, 4, 8)),
        (POINTWISE, LayerKernel("gemm", "acme_gemm_tiled", 8, 8, 8)),
        (
            Layer(**SQUARE, kernel_h=3, kernel_w=3),
            LayerKernel("winograd", "acme_gemm_tiled", 8, 8, 8, "4x4"),
        ),
        (SEVEN_ROWS, LayerKernel("acme.strip", "acme_conv_strip", 2, 16)),
    ],
)
def test_a_layer_runs_what_the_table_says_it_builds(acme, problem, expected):
    assert layer(acme(), problem).answer == expected


def test_other_layers_get_the_stock_kernels(acme):
    small = Layer(op="fc", m=8, n=64, k=64)
    stock = Selector("g76").select_layer_kernel
    assert layer(acme(), small).answer == stock(small).answer
    assert layer(acme(), FC, "acme-x1+notiles").answer == stock(FC).answer


def test_a_method_serves_a_cpu_too(acme):
    assert layer(acme(), SEVEN_ROWS, "acme-c1").answer.cl_kernel == "acme_conv_strip"


def test_a_build_reads_the_gemm_that_the_layer_poses(acme):
    file = acme(
        'BUILT = Build(where(m > 3000, "tall", "short"), minimum(k, 99), answer_field("n0"))'
    )
    assert layer(file, POINTWISE).answer == LayerKernel("gemm", "tall", 64, 8)
    file = acme('BUILT = Build("fixed", 1, 2, 3); NARROW = m < 0')
    assert layer(file, FC).answer == LayerKernel("fc", "fixed", 1, 2, 3)


def test_it_holds_beside_a_patch_and_an_override_may_choose_it(acme):
    write_plugin(
        "trial.py", hook("select_gemm_kernel()", "patch('g76-f32/shallow', then='acme.tiled')")
    )
    decision = layer(acme(), Layer(op="fc", m=8, n=64, k=64), "acme-x1", "trial.py")
    assert (decision.answer.cl_kernel, decision.plugin) == ("acme_gemm_tiled", "trial")


@pytest.mark.parametrize(
    ("more", "problem", "answer", "words"),
    [
        ("CHOSEN = m > 0", Layer(op="fc", m=8, n=8, k=9), UNSUPPORTED, "k must be a multiple of 8"),
        ("WIDE = blocks(8, 8, 4)", POINTWISE, UNSUPPORTED, "k0 must be 8"),
        ("NARROW = (kernel == TILED) & (n == 1)", FC, UNKNOWN, "block sizes"),
    ],
)
@pytest.mark.slow
def test_what_a_plan_cannot_run_check_finds(acme, more, problem, answer, words):
    decision = layer(acme(more), problem)
    assert (decision.answer, words in decision.reason) == (answer, True)
    found = [each for each in check_plugins(["acme.py"]).findings if each.level == "finding"]
    assert {each.check for each in found} == {"cannot-run"}
    assert any(words in each.message for each in found)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("swap", "words"),
    [
        (("use(TILED)", "use('reshapd')"), "Did you mean reshaped?"),
        (("use(TILED)", "use('acme_tiled')"), "has a dot"),
        (("use(TILED)", "use('acme.tild')"), "Did you mean acme.tiled?"),
        (("needs={TILED", "needs={'acme.tild'"), "Did you mean acme.tiled?"),
        (("builds={TILED", "builds={'tiled'"), "with a dot after its maker"),
    ],
)
def test_a_misspelt_name_is_an_error_with_a_suggestion(acme, swap, words):
    with pytest.raises(PluginError) as raised:
        Selector("acme-x1", plugins=[acme(swap=swap)]).select_gemm_kernel(Gemm(512, 64, 64))
    assert words in str(raised.value)
    assert any(words in each.message for each in check_plugins(["acme.py"], target=None).findings)


def test_stock_tables_give_no_block_sizes_to_a_kernel_that_they_do_not_know():
    problem = TiledGemm(kernel="acme.tiled", m=8, n=8, k=8)
    (decision,) = decisions(Selector("g77"), "gemm-config", [problem])
    assert (decision.answer, decision.rule) == (UNKNOWN, "no-such-kernel")


def test_a_build_is_checked_as_it_is_written():
    for make in (lambda: Build(m), lambda: Build("a b!"), lambda: Build("x", m0=-1)):
        with pytest.raises(InputError):
            make()
    assert (Rules(builds={"a.b": "x"}) + Rules(builds={"a.c": "y"})).builds.keys() == {"a.b", "a.c"}


def test_a_saved_plan_opens_without_the_plugin_that_made_it(acme):
    run("plan", "resnet50", "-t", "acme-x1", "--plugin", acme(), "-o", "pin.json")
    result = run("diff", "resnet50", "--from", "pin.json", "--to", "mali-g76")
    assert (result.exit_code, "acme.tiled ->" in result.stdout) == (1, True)


def timed(worksheet):
    """Made-up times, by which the plugin's kernel wins from 49 rows wherever it can run."""
    rows = list(csv.DictReader(io.StringIO(worksheet)))
    for row in rows:
        wins = row["kernel"] == "acme.tiled" and int(row["m"]) >= 49
        row["time_us"] = 10 if wins else 20 if row["kernel"] == "reshaped" else 30
    return csv_text(rows)


@pytest.mark.slow
def test_fitted_rules_keep_to_the_needs_of_a_plugin_that_is_a_file(acme, tmp_path):
    given = "-t", "acme-x1", "--plugin", acme()
    (tmp_path / "t.csv").write_text(timed(run("worksheet", "gemm", "resnet50", *given).stdout))
    assert run("fit", "gemm", "t.csv", *given, "--seeds", 1, "-o", "f.json").exit_code == 0
    selector = Selector("acme-x1", plugins=["acme.py", "f.json"])
    found = [selector.select_gemm_kernel(Gemm(100, 512, depth)) for depth in (512, 513)]
    assert [(each.plugin, each.answer == "acme.tiled") for each in found] == [
        ("f", True),
        ("bifrost", False),
    ]


@pytest.mark.slow
def test_an_installed_plugin_with_a_kernel_type_fact_and_device(own_folder, tmp_path, monkeypatch):
    site = tmp_path / "site"
    (site / "acme_gpu").mkdir(parents=True)
    (site / "acme_gpu/__init__.py").write_text(ACME)
    write_entry_point(site, "acme-gpu", "acme", "acme_gpu")
    monkeypatch.syspath_prepend(site)

    def kernelpick(command, status=0):
        on_device = () if command.startswith(("check", "diff")) else ("--device", "Acme X1 r0p1")
        result = run(*command.split(), *on_device)
        assert result.exit_code == status, result.output
        return result.stdout

    nodes = {
        row["node"]: row
        for row in csv.DictReader(io.StringIO(kernelpick("plan resnet50 --format csv")))
    }
    assert [nodes["n10"][name] for name in ("target", "gemm_kernel", "cl_kernel", "n0")] == [
        *("acme-x1", "acme.tiled", "acme_gemm_tiled", "8")
    ]
    assert nodes["n0"]["method"] == "acme.strip"
    explained = " ".join(kernelpick("plan resnet50 --explain").split())
    assert "tall enough for the tile unit" in explained and "acme_gpu/__init__.py:" in explained
    assert "acme.tiled misses rule tiled: m = 49 < 128" in explained
    assert "-> acme.tiled" in kernelpick("diff resnet50 --from mali-g76 --to acme-x1", 1)
    swept = kernelpick("diff --kind gemm --from acme-x1 --to acme-x1+notiles", 1)
    assert "acme.tiled ->" in swept and "m=128 n=1 k=8" in swept
    kernelpick("map gemm --k 64 -o map.svg")
    assert "acme.tiled" in (tmp_path / "map.svg").read_text()
    assert "no findings" in kernelpick("check acme")

    (tmp_path / "times.csv").write_text(timed(kernelpick("worksheet gemm resnet50")))
    kernelpick("fit gemm times.csv --seeds 1 -o site/acme_gpu/gemm.json")
    for depth, expected in ((512, ("acme", True)), (513, ("bifrost", False))):
        found = json.loads(kernelpick(f"select gemm --m 100 --n 512 --k {depth} --format json"))
        assert (found["plugin"], found["kernel"] == "acme.tiled") == expected
    assert "acme_gemm_tiled" in kernelpick("plan resnet50")
    assert "no findings" in kernelpick("check acme --release 52.6.0")
