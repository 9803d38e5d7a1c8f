"""``select``, ``batch layer``, ``plan``, ``diff`` and ``check`` agree on whether a layer runs."""

import csv
import io
import json
import random
from pathlib import Path
from typing import NamedTuple

import pytest

from command import rows_of, run
from conv_cases import spelt_out
from csv_files import csv_text
from kernelpick import UNKNOWN, UNSUPPORTED, Blocks, GemmConfig, Layer, Selector
from kernelpick.lowering.plan import steps_in
from kernelpick.questions.kinds import KINDS
from kernelpick.questions.releases import Release
from kernelpick.questions.vocabulary import ConvMethod, GemmKernel, MatmulVariant
from plugin_files import hook, write_plugin

pytestmark = pytest.mark.usefixtures("own_folder")

LAYER = KINDS["layer"]


def one_of(*names):
    return lambda rng: str(rng.choice(names))


def _sizes(rng):
    return rng.choice([1, 2, 4, 4, 9]), rng.choice([2, 4, 4, 8, 5]), rng.choice([1, 1, 2, 4, 4])


def gemm_config(rng):
    flags = ("rhs_interleave", "rhs_transpose", "export_to_cl_image")
    return GemmConfig(*_sizes(rng), **{flag: rng.random() < 0.5 for flag in flags})


def blocks(rng):
    return Blocks(*_sizes(rng), export_to_cl_image=rng.random() < 0.3)


class Device(NamedTuple):
    """``answers`` makes up an answer for each kind that an override may take over."""

    targets: str
    releases: str
    answers: dict


DEVICES = {
    "gpu": Device(
        "t800 g71 g52 g76 g77 g78 g610 g615 g715 g720 5thgen+nommul g1 g1+nofp16acc",
        "20.05 20.08 21.02 21.08 22.08 23.05 23.11 24.11 52.2.0 52.3.0 52.5.0 52.6.0",
        {
            "conv": one_of(*ConvMethod),
            "gemm": one_of(*GemmKernel),
            "matmul": one_of(*MatmulVariant),
            "gemm-config": gemm_config,
            **{f"{op}-config": blocks for op in ("matmul", "direct", "indirect", "depthwise")},
        },
    ),
    "cpu": Device(
        "cortex-a53 cortex-a76 neoverse-v1 neoverse-v2 neoverse-v2+sme apple-m4",
        "23.05.1 24.04 24.09 25.02 52.3.0 52.6.0 53.2.0",
        {
            "conv": one_of(*ConvMethod),
            "cpu-gemm": one_of(
                *("a64_sgemm_8x12", "a64_hgemm_8x24", "a64_gemm_s8_4x4", "a64_gemm_s8_8x12"),
                *("sve_hybrid_fp32_mla_6x4VL", "sme2_gemv_fp32_mla_16VL"),
            ),
        },
    ),
}


def random_layer(rng):
    op, sizes = rng.choice(["conv", "conv", "depthwise", "fc", "matmul"]), [3, 8, 32, 64, 130]
    fields = {"dtype": rng.choice(["f32", "f16", "f16", "qasymm8_signed"])}
    fields |= {"per_channel": rng.random() < 0.2, "fast_math": rng.random() < 0.5}
    if op in ("fc", "matmul"):
        return Layer(op=op, **fields, **{size: rng.choice(sizes) for size in "mnk"})
    side, window, stride = rng.choice([7, 14, 56]), rng.choice([1, 3, 3, 5]), rng.choice([1, 1, 2])
    fields |= spelt_out(size=side, kernel=window, stride=stride, in_c=rng.choice(sizes))
    fields |= spelt_out(pad=rng.choice([0, 1]))
    return Layer(op=op, out_c=rng.choice(sizes) if op == "conv" else fields["in_c"], **fields)


def random_case(device, rng):
    """A stock selector, a layer that it knows, and a question of that layer's to override."""
    while True:
        target = Selector(rng.choice(device.targets.split())).target
        known = [r for r in device.releases.split() if target.is_known_in(Release(r))]
        stock, layer = Selector(target, rng.choice(known)), random_layer(rng)
        *parts, whole = steps_in(stock.trace("layer", layer))
        steps = [step for step in parts if step.kind in device.answers]
        if steps and whole.decision.answer != UNKNOWN:
            return stock, layer, rng.choice(steps)


def write_override(step, answer):
    """A plugin that answers this one problem, so that ``check`` can speak of no other."""
    values = {name: getattr(step.problem, name) for name in KINDS[step.kind].inputs}
    plain = {name: str(v) if isinstance(v, str) else v for name, v in values.items()}
    tests = ", ".join(f"field({name!r}) == {value!r}" for name, value in plain.items())
    forced = f"Rules(rule('forced', all_of({tests}), use({answer!r})))"
    write_plugin("forced.py", hook(f"{KINDS[step.kind].hook}()", forced))


def table(*args):
    return rows_of(run(*args), statuses=(0, 1))


def verdicts(layer, target, release, *plugins, ran_before=None):
    """Whether each command says that a layer runs. ``diff`` says only what the plugins change."""
    cells = {name: value for name, value in LAYER.problem_cells(layer).items() if value != ""}
    Path("layer.csv").write_text(csv_text([cells]))
    where = ["--target", target, "--release", release, *(f"--plugin={each}" for each in plugins)]
    options = [f"--{name}={value}" for name, value in cells.items()]
    selected = json.loads(run("select", "layer", *options, *where, "--format=json").stdout)
    (batched,) = table("batch", "layer", "layer.csv", *where)
    (planned,) = table("plan", "layer.csv", *where, "--format=csv")
    found = {
        "select": selected["method"] != UNSUPPORTED,
        "batch": batched["method"] != UNSUPPORTED,
        "plan": planned["status"] == "planned",
    }
    if plugins:
        # Where neither side's kernel is known, `diff` may have nothing to compare or to list.
        listed = run("diff", "layer.csv", *where, "--format=csv").stdout
        changes = csv.DictReader(io.StringIO(listed))
        moved = [row["new_answer"] for row in changes if row["kind"] == "layer"]
        found["diff"] = moved != [UNSUPPORTED] if moved else ran_before
    return found


def check_passes(stock, kind):
    """Where ACL's own answers are not known, ``check`` holds a rule to the newest release."""
    release = ["--release", stock.release] if stock.knows(kind) else []
    said = table("check", "forced.py", "-t", stock.target.name, *release, "--all", "--format=csv")
    return all(row["check"] != "cannot-run" for row in said)


def assert_agreement(device, seed):
    """Returns the verdict that all agree on."""
    rng = random.Random(seed)
    stock, layer, step = random_case(device, rng)
    answer = device.answers[step.kind](rng)
    write_override(step, answer)
    before = stock.select_layer_kernel(layer).answer
    ran = before != UNSUPPORTED
    found = verdicts(layer, stock.target.name, stock.release, "forced.py", ran_before=ran)
    # `check` blames no plugin for a layer that could not run anyway. And where Winograd's own GEMM
    # cannot run, ACL takes another method.
    if ran and (before.method != "winograd" or step.kind == "conv"):
        found["check"] = check_passes(stock, step.kind)
    assert len(set(found.values())) == 1, (found, stock, layer, step.kind, answer)
    return found["select"]


@pytest.mark.slow
@pytest.mark.parametrize("device", DEVICES.values(), ids=DEVICES)
def test_all_five_commands_agree(device):
    assert {assert_agreement(device, seed) for seed in range(16)} == {True, False}


_WINDOW = {"in_h": 28, "in_w": 28, "in_c": 16, "out_c": 16}
_3X3 = {**_WINDOW, "kernel_h": 3, "kernel_w": 3}
_PRODUCT = {"m": 8, "n": 64, "k": 64, "dtype": "qasymm8_signed", "per_channel": True}
REFUSED = {
    "padded-1x1": (Layer(op="conv", **_WINDOW, kernel_h=1, kernel_w=1, pad_top=1), ()),
    "strided-winograd": (Layer(op="conv", **_3X3, stride_h=2, stride_w=2), ("winograd.py",)),
    "per-channel-fc": (Layer(op="fc", **_PRODUCT), ()),
    "per-channel-matmul": (Layer(op="matmul", **_PRODUCT), ()),
    "changing-depthwise-weights": (Layer(op="depthwise", **_3X3, weights_constant=False), ()),
}


@pytest.mark.parametrize("release", ["23.05", "52.2.0", "52.6.0"])
@pytest.mark.parametrize(("layer", "plugins"), REFUSED.values(), ids=REFUSED)
def test_a_gpu_refuses_in_every_release(layer, plugins, release):
    write_plugin("winograd.py", hook("select_conv_method()", "Rules(otherwise(use('winograd')))"))
    assert set(verdicts(layer, "g76", release, *plugins, ran_before=True).values()) == {False}
