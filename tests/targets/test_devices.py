"""OpenCL device names: what each release takes them for, and the facts of the real hardware."""

import json
import pickle

import pytest

import recorded
from command import rows_of, run
from kernelpick import Gemm, NotKnownError, Selector
from plugin_files import hook, write_plugin
from problems import random_rows
from recorded import answers, answers_by


def on(device, release="52.3.0"):
    return Selector(f"device:{device}", release)


def test_every_recorded_name_resolves_as_its_release_does():
    result = run("batch", "device", recorded.path("history/device"))
    found = [(row["release"], row["target"]) for row in rows_of(result)]
    assert found == [(row["release"], row["target"]) for row in recorded.rows("history/device")]
    assert "no rules for mali-tbox or mali-todx" in result.stderr


def test_the_option_serves_the_rows_that_name_no_release():
    text = "device_name,release\nMali-G710,\nMali-G710,v22.02\n"
    rows = rows_of(run("batch", "device", "-", "--release", "21.11", stdin=text))
    assert [(row["release"], row["target"], row["rule"]) for row in rows] == [
        ("21.11", "mali-g71", "part-of-name"),
        ("22.02", "mali-g710", "full-name"),
    ]


@pytest.mark.parametrize(
    ("cell", "message"), [("53.2.0", "known for 20.05 to 52.6.0"), ("soon", "unknown release")]
)
def test_a_release_that_we_have_not_read_is_an_error(cell, message):
    result = run("batch", "device", "-", stdin=f"device_name,release\nMali-G76,{cell}\n")
    assert result.exit_code == 2
    assert "line 2" in result.stderr and message in result.stderr
    assert message in run("select", "device", "--device", "Mali-G76", "--release", cell).stderr


@pytest.mark.parametrize(
    ("device", "release", "bare"),
    [
        ("Mali-LODX r0p0", "52.6.0", "mali-5thgen"),
        ("Mali-G1-Ultra", "52.4.0", "mali-5thgen"),
        ("Mali-G1-Ultra", "52.5.0", "mali-g1"),
        ("Mali-TODX", "21.11", "mali-todx"),
        ("Mali-G710", "ukernel-tables", "mali-g71"),
        ("Mali-G710", "g71-conv-fix", "mali-g710"),
    ],
)
def test_select_device_gives_acls_bare_name(device, release, bare):
    result = run("select", "device", "--device", device, "--release", release, "--format", "json")
    assert json.loads(result.stdout)["target"] == bare


@pytest.mark.parametrize(
    ("name", "release", "expected"),
    [
        ("device:Mali-LODX r0p0", "52.3.0", "mali-5thgen+nommul"),
        ("rk3588:mali-lodx", "52.3.0", "mali-5thgen+nommul"),
        ("rk3588:mali-lodx", "24.04", "mali-valhall"),
        ("rk3399:mali-t860", "52.3.0", "mali-midgard+images"),
        ("t860+noimages", "52.3.0", "mali-midgard"),
        ("device:Adreno", "24.04", "mali-midgard"),
        ("device:Mali-G710 r0p0", "21.11", "mali-g71+dot8"),
        ("device:Mali-G1-Ultra", "52.3.0", "mali-5thgen+fp16acc"),
        ("mali-g925", "52.3.0", "mali-5thgen"),
        ("mali-g925+nodot8", "24.12", "mali-valhall+nodot8+mmul"),
        ("mali-g725", "24.12", "mali-g72+dot8+mmul"),
    ],
)
def test_real_hardware_keeps_its_facts_under_the_releases_name(name, release, expected):
    selector = Selector(name, release)
    assert selector.target.name == expected
    assert pickle.loads(pickle.dumps(selector)).target == selector.target


def test_a_target_whose_rules_we_lack_is_said_to_be():
    with pytest.raises(NotKnownError, match="takes 'Mali-TBOX' for mali-tbox, whose rules"):
        on("Mali-TBOX", "20.08")


def test_the_rk3588s_old_driver_gets_no_kernel_that_it_cannot_run():
    rows = rows_of(run("plan", "resnet50", "--device", "Mali-LODX r0p0", "--format", "csv"))
    layers = [row for row in rows if row["macs"]]
    assert {(row["target"], row["status"]) for row in layers} == {("mali-5thgen+nommul", "planned")}
    assert not any("mmul" in row["cl_kernel"] for row in layers)


def test_each_side_of_a_diff_reads_the_device_for_itself():
    result = run("diff", "bert-base", "--device", "Mali-G725", "--from", "24.12", "--to", "25.01")
    assert result.exit_code == 1
    assert "mali-g72+dot8+mmul 24.12" in result.stdout and "mali-5thgen 25.01" in result.stdout


def test_a_devices_history_follows_what_each_release_takes_it_for():
    sizes = ("--m", 784, "--n", 128, "--k", 1152)
    text = run("history", "gemm", "--device", "Mali-G725\x07", *sizes).stdout
    assert text.startswith("gemm on Mali-G725") and "\x07" not in text
    assert "24.12 " in text and "(bifrost)" in text and "5thgen-mmul" in text
    assert "not verified at before-g71-gemm-fix to 24.12." in text
    assert run("history", "gemm", "--device", "Mali-G76", *sizes).stdout.startswith(
        "gemm on mali-g76"
    )


def test_a_plugins_diff_keeps_the_switches_on_the_stock_side(tmp_path):
    idle = write_plugin(tmp_path / "idle.py", hook("select_gemm_kernel(problem)", "None"))
    assert run("diff", "bert-base", "-t", "mali-5thgen+nommul", "--plugin", idle).exit_code == 0


def test_an_answer_that_a_missing_fact_decides_is_unknown_and_names_the_switch():
    open_ = on("Mali-G999").select("gemm", Gemm(m=784, n=128, k=1152))
    assert (open_.answer, open_.rule, open_.verified) == ("unknown", "unknown-mmul", False)
    assert "mali-5thgen+mmul or +nommul" in open_.reason
    settled = on("Mali-G999").select("gemm", Gemm(m=1, n=128, k=1152))
    assert (settled.answer, settled.target) == ("reshaped_only_rhs", "mali-5thgen")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["gemm", "gemm-config", "layer"])
def test_an_unknown_device_gets_just_the_answers_that_every_driver_would(kind):
    rows = random_rows(kind, 60, seed=3)
    drivers = [
        f"mali-5thgen+{fp16}+{dot8}+{images}+{mmul}"
        for fp16 in ("fp16", "nofp16")
        for dot8 in ("dot8", "nodot8")
        for images in ("images", "noimages")
        for mmul in ("nommul", "nofp16acc", "fp16acc")
    ]
    possible = [answers_by("traced", Selector(name, "52.3.0"), kind, rows) for name in drivers]
    found = answers(on("Adreno"), kind, rows)
    agreed = 0
    for ours, first, *others in zip(found, *possible, strict=True):
        if all(other == first for other in others):
            agreed += 1
            assert ours == first
        else:
            assert "unknown" in ours.values()
    assert 0 < agreed < len(rows)
