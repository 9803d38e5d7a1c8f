"""A third party's GPU and CPU, with facts, features, a model, device names and part numbers."""

import json

import pytest

from command import run
from kernelpick import CpuGemm, Gemm, InputError, PluginError, Selector, Target, hookimpl
from kernelpick.quantities import cpu_model
from kernelpick.rules import Rules, fact, has_feature, patch, rule, use
from recorded import answers

PLUGIN = """
from kernelpick import Target, hookimpl
from kernelpick.quantities import cpu_model, is_f32, m
from kernelpick.rules import Rules, fact, has_feature, rule, use

OVERRIDES = False

@hookimpl
def register_targets():
    return [
        Target("acme-x1", like="g76", facts={"scratchpad": True, "rows": 32}, devices=["Acme X1"]),
        Target("acme-x1-max", like="acme-x1", facts={"rows": 64}, devices=["Acme X1 Max"]),
        Target(
            "acme-c1", like="cortex-a53", own_features=["acmemm"], own_model="acme_c1",
            parts=[(0x99, 0x001)],
        ),
    ]

@hookimpl
def select_gemm_kernel():
    fits = is_f32 & fact("scratchpad") & (m <= fact("rows", int))
    return Rules(rule("fits", fits, use("native"), "on trial"))

@hookimpl
def select_cpu_gemm_kernel():
    ours = has_feature("acmemm") & (cpu_model == "acme_c1")
    return Rules(rule("ours", ours & is_f32, use("acme_sgemm"), "on trial"))
"""
CORE = "Features: fp asimd {}\nCPU implementer: 0x99\nCPU part: 0x001\n"


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "acme.py").write_text(PLUGIN)
    return tmp_path / "acme.py"


@pytest.mark.parametrize(
    ("name", "native"),
    [
        ("acme-x1", [True, False]),
        ("acme-x1+noimages", [True, False]),
        ("acme-x1+noscratchpad", [False, False]),
        ("acme-x1-max", [True, True]),
    ],
)
def test_rules_read_a_gpus_own_facts(plugin, name, native):
    selector = Selector(name, plugins=[plugin])
    rows = [{"m": rows, "n": "512", "k": "64"} for rows in ("32", "33")]
    found = answers(selector, "gemm", rows)
    assert [row["kernel"] == "native" for row in found] == native
    assert selector.target.name == name


def test_a_cpus_own_feature_and_model_are_for_its_rules_and_not_for_acls(plugin):
    problem = CpuGemm(m=512, n=512, k=512)

    def decided(name):
        return Selector(name, plugins=[plugin]).select("cpu-gemm", problem)

    assert decided("acme-c1").answer == decided("acme-c1+fp16").answer == "acme_sgemm"
    without = decided("acme-c1+noacmemm")
    assert (without.answer, without.verified) == (decided("cortex-a53").answer, False)
    assert without.target == "acme-c1+noacmemm"
    sources = Selector("acme-c1", plugins=[plugin]).chain("cpu-gemm").sources
    models = {source.plugin: source.target.fact("cpu_model") for source in sources}
    assert (models["acme"], models["cpu-neon-sve"]) == ("acme_c1", "a53")


@pytest.mark.parametrize(
    ("dump", "target"),
    [
        ("Device Name  ACME X1 r2p0\n", "acme-x1"),
        ("Device Name  Acme X1 Max\n", "acme-x1-max"),
        ("Device Name  Acme X10\n", "mali-5thgen"),
        ("Device Name  Acme X1\nDevice Extensions  cl_khr_fp16\n", "acme-x1+nodot8+noimages"),
        (CORE.format("acmemm"), "acme-c1"),
        (CORE.format("asimddp"), "acme-c1+dot+noacmemm"),
    ],
)
def test_detect_finds_what_a_plugin_claims(plugin, dump, target):
    (row,) = json.loads(
        run("detect", "-", "--plugin", plugin, "--format", "json", stdin=dump).stdout
    )
    assert row["target"] == target
    assert Selector(target, plugins=[plugin]).target.name == target


def test_the_commands_take_a_claimed_device(plugin):
    options = ("--device", "Acme X1 r2p0", "--plugin", plugin)
    planned = run("plan", "bert-base", *options)
    assert planned.stdout.startswith("bert-base on acme-x1, ") and not planned.stderr
    found = json.loads(run("select", "device", *options, "--format", "json").stdout)
    assert (found["target"], found["plugin"], found["rule"]) == ("acme-x1", "acme", "claimed")
    why = run("select", "gemm", "--m", 8, "--n", 8, "--k", 8, *options).stdout
    assert "the GPU has scratchpad" in why
    assert "scratchpad rows=32" in run("targets", "--plugin", plugin).stdout


@pytest.mark.slow
def test_check_passes_the_plugin_and_finds_a_misspelt_fact(plugin):
    assert run("check", plugin).exit_code == 0
    plugin.write_text(PLUGIN.replace('fact("scratchpad")', 'fact("scrachpad")'))
    result = run("check", plugin)
    assert result.exit_code == 1 and "Did you mean scratchpad?" in result.stdout


def test_two_claims_to_one_device_are_an_error(plugin):
    plugin.write_text(PLUGIN.replace("Acme X1 Max", "acme x1"))
    result = run("plan", "bert-base", "--device", "Acme X1", "--plugin", plugin)
    assert result.exit_code == 2 and "acme-x1 and acme-x1-max both claim" in result.stderr


def override(condition):
    @hookimpl
    def select_gemm_kernel():
        return Rules(rule("mine", condition, use("native")))

    return select_gemm_kernel


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        (fact("image"), "no target has the fact 'image'. Did you mean images"),
        (fact("rows"), r"read the fact rows as fact\('rows', int\)"),
        (has_feature("acmem"), "Did you mean acmemm"),
        (cpu_model == "acme_c", "no target has the CPU model 'acme_c'"),
        (cpu_model.isin("A53", "a55"), "no target has the CPU model 'a55'"),
    ],
    ids=["fact", "type", "feature", "model", "models"],
)
def test_a_misspelling_is_an_error_that_names_the_plugin(plugin, condition, message):
    selector = Selector("g76", plugins=[plugin, override(condition)])
    with pytest.raises(PluginError, match=f"plugin select_gemm_kernel.*{message}"):
        selector.select("gemm", Gemm(m=1, n=1, k=1))


def test_a_misspelling_in_a_patch_is_an_error_too():
    @hookimpl
    def select_gemm_kernel():
        return patch("g76-f32/deep", when=fact("image"))

    with pytest.raises(PluginError, match="no target has the fact 'image'"):
        Selector("g76", plugins=[select_gemm_kernel]).select("gemm", Gemm(m=1, n=1, k=1))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"facts": {"images": True}}, "has a meaning already"),
        ({"facts": {"nommul": True}}, "has a meaning already"),
        ({"facts": {"Big Cache": True}}, "lower-case letters"),
        ({"facts": {"ratio": 0.5}}, "must be a bool, int or str"),
        ({"facts": ["scratchpad"]}, "must map names to values"),
        ({"own_features": ["acmemm"]}, "is a GPU, so it cannot have own_features"),
        ({"own_model": "a53"}, "give it as cpu_model"),
        ({"parts": (0x99, 0x001)}, "pairs of implementer and part"),
        ({"devices": [""]}, "expected a name"),
    ],
)
def test_a_bad_target_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        Target("acme-x1", "acme", **fields)
