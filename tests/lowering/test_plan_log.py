"""A oneDNN log as the model, and as the profile of one. The logs are made up."""

import json
import shlex
from pathlib import Path

import pytest

from command import rows_of, run
from kernelpick.lowering.saved_reader import read_plans
from plugin_files import hook, write_plugin

pytestmark = pytest.mark.usefixtures("own_folder")

COMMITS = {"3.12.0": "80afa71049cd69a3", "3.7.1": "8d263e693366", "3.4.2": "1137e04e"}
SPATIAL = "mb1_ic64oc64_ih56oh56kh3sh1dh0ph1_iw56ow56kw3sw1dw0pw1"
POINTWISE = "mb1_ic64oc256_ih56oh56kh1sh1dh0ph0_iw56ow56kw1sw1dw0pw0"
HYBRID = "sve_ffhybrid_fp32_mla_6x4VL"
OTHER = "a64_ffinterleaved_fp32_mla_8x12"
V1 = ("-t", "graviton3")
NO_PLUGIN = {"KERNELPICK_DISABLE": "pytorch"}


def lines(*messages):
    return "".join(f"onednn_verbose,v1,{message}\n" for message in messages)


def header(version="3.12.0", isa="AArch64 SVE (256 bits)"):
    return lines(
        f"info,oneDNN v{version} (commit {COMMITS[version]})",
        "info,cpu,runtime:OpenMP,nthr:4",
        f"info,cpu,isa:{isa}",
    )


def conv(implementation, shape=SPATIAL, kernel="", ms=3, dtype="f32", weights="any"):
    tensors = f"src:{dtype}::blocked:acdb::f0 wei:{dtype}:a:blocked:{weights}::f0"
    start = f"primitive,exec,cpu,convolution,{implementation},forward_inference,{tensors}"
    ran = [f"primitive,exec:external,CpuGemmAssemblyWrapperKernel/{kernel},{ms}"] if kernel else []
    return lines(*ran, f"{start},,alg:convolution_direct,{shape},{ms}")


def matmul(shape, ms=1):
    tensors = "src:f32::blocked:ab::f0 wei:f32:a:blocked:any::f0"
    return lines(f"primitive,exec,cpu,matmul,gemm:acl,undef,{tensors},,,{shape},{ms}")


REORDER = lines("primitive,exec,cpu,reorder,jit:blk,undef,src:f32::blocked:acdb::f0,,,64x64x3x3,1")
RUN = REORDER + conv("indirect_gemm:acl", kernel=HYBRID) + conv("jit_1x1:sve_256", POINTWISE, ms=6)
NET = """name,op,in_h,in_w,in_c,out_c,kernel_h,kernel_w,pad_top,pad_bottom,pad_left,pad_right,m,n,k
spatial,conv,56,56,64,64,3,3,1,1,1,1,,,
pointwise,conv,56,56,64,256,1,1,0,0,0,0,,,
classes,fc,,,,,,,,,,,1,10,256
"""


def plan(log, *args, env=None):
    Path("run.log").write_text(log)
    return run("plan", "run.log", *args, env=env)


def profiled(log, *args, net=NET, env=None):
    Path("net.csv").write_text(net)
    Path("run.log").write_text(log)
    return run("plan", "net.csv", "--profile", "run.log", *args, env=env)


def cells(result, columns):
    return [tuple(row[name] for name in columns.split()) for row in rows_of(result)]


def rows(log, *args, columns, env=None):
    return cells(plan(log, *args, "--format", "csv", env=env), columns)


def flat(text):
    return " ".join(text.split())


@pytest.mark.slow
def test_the_plan_shows_what_ran_and_for_how_long():
    columns = "backend implementation cl_kernel measured_kernel time_us time_share agreement"
    assert rows(header() + RUN, *V1, columns=columns) == [
        ("", "", "", "", "1000", "0.1", ""),
        ("acl", "indirect_gemm:acl", HYBRID, HYBRID, "3000", "0.3", "as predicted"),
        ("onednn", "jit_1x1:sve_256", "", "", "6000", "0.6", "as predicted"),
    ]
    result = plan(header() + RUN, *V1, "--fail-on", "mismatch,unverified")
    assert result.exit_code == 0
    assert "onednn-3.12" in result.stdout.splitlines()[0]
    assert "reorder 1 1.000 10.0%" in flat(result.stdout)


def test_what_the_log_leaves_out_is_predicted():
    found = rows(header() + conv("indirect_gemm:acl"), *V1, columns="cl_kernel measured_kernel")
    assert found == [(HYBRID, "")]


@pytest.mark.slow
def test_the_logs_own_kernel_stands_and_the_prediction_goes_to_the_bug_report():
    log = header() + conv("indirect_gemm:acl", kernel=OTHER)
    found = rows(log, *V1, columns="implementation cl_kernel verified agreement")
    assert found == [("indirect_gemm:acl", OTHER, "0", "mismatch")]
    result = plan(log, *V1, "--fail-on", "mismatch")
    assert result.exit_code == 1
    report = result.stdout.partition("For a bug report")[2]
    assert all(fact in flat(report) for fact in ("onednn-3.12", "oneDNN 3.12.0", HYBRID, OTHER))
    command = next(line for line in report.splitlines() if "layer: " in line)
    assert HYBRID in run(*shlex.split(command)[2:]).stdout


@pytest.mark.parametrize(
    "form", ["table", "csv", "json", pytest.param("html", marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("start", ["", header(isa="AArch64 (with Advanced SIMD & floating-point)")])
def test_a_line_that_acl_did_not_run_gets_no_kernel_of_acls(start, form):
    result = plan(start + conv("gemm:ref"), "-t", "neoverse-n1", "--format", form)
    assert "gemm:ref" in result.stdout
    assert "a64_" not in result.output.partition('id="maps"')[0]


def test_a_kernel_is_not_predicted_for_another_implementation():
    found = rows(header() + conv("gemm:acl", POINTWISE), *V1, columns="implementation cl_kernel")
    assert found == [("gemm:acl", "unknown")]


def test_a_layer_that_acl_ran_is_not_rejected():
    tensors = "src:bf16::blocked:ab::f0 wei:bf16:a:blocked:AB8a4b::f0"
    log = lines(f"primitive,exec,cpu,inner_product,acl,forward,{tensors},,,mb16ic512oc256,1.0")
    assert rows(log, *V1, columns="status backend implementation") == [("planned", "acl", "acl")]
    assert "fixed-format weights" in flat(plan(log, *V1).stdout)


@pytest.mark.slow
def test_the_header_gives_the_version_and_via_wins():
    log, columns = header("3.7.1") + conv("gemm:acl", POINTWISE), "agreement verified"
    assert rows(log, *V1, columns=columns) == [("as predicted", "1")]
    assert rows(log, *V1, "--via", "onednn-3.12", columns=columns) == [("mismatch", "0")]
    assert (
        rows(header() + RUN, *V1, "--via", "pytorch", columns=columns)[1:]
        == [("as predicted", "1")] * 2
    )


@pytest.mark.parametrize(
    ("start", "note"),
    [
        (header("3.4.2"), "oneDNN 3.4.2 (commit 1137e04e) is not recorded"),
        (header().replace("80afa7", "123456"), "oneDNN 3.12.0 (commit 123456"),
        (header().partition("\n")[2], "does not give oneDNN's version"),
        (header().replace("nthr:4", ""), "--threads"),
    ],
    ids=["old", "other-commit", "no-version", "no-threads"],
)
@pytest.mark.slow
def test_what_is_not_recorded_or_not_stated_is_not_verified(start, note):
    log = start + conv("indirect_gemm:acl")
    assert rows(log, *V1, columns="implementation verified") == [("indirect_gemm:acl", "0")]
    assert note in flat(plan(log, *V1).stdout)


@pytest.mark.slow
def test_without_the_plugin_the_log_still_speaks_and_the_rest_is_unknown():
    log = header() + RUN + conv("indirect_gemm:acl")
    assert rows(log, *V1, columns="implementation cl_kernel agreement", env=NO_PLUGIN)[1:] == [
        ("indirect_gemm:acl", HYBRID, "cannot tell"),
        ("jit_1x1:sve_256", "", "cannot tell"),
        ("indirect_gemm:acl", "unknown", "cannot tell"),
    ]
    assert "kernelpick-pytorch" in plan(log, *V1, env=NO_PLUGIN).stdout
    assert plan(log, *V1, "--fail-on", "mismatch", env=NO_PLUGIN).exit_code == 2
    ((status, note),) = rows(
        f"benchdnn --conv {SPATIAL}", *V1, columns="status note", env=NO_PLUGIN
    )
    assert status == "unknown"
    assert "kernelpick-pytorch" in note


@pytest.mark.parametrize(
    ("log", "target", "cause"),
    [
        (header(isa="Intel AVX2") + conv("gemm:jit"), "graviton3", "Intel AVX2"),
        (conv("brgconv:avx512_core") + conv("gemm:jit"), "graviton3", "avx512_core"),
        (header() + RUN, "neoverse-n2", "SVE (256 bits)"),
        (RUN, "neoverse-n1", "needs SVE"),
        (header() + RUN, "mali-g76", "it ran on a CPU"),
    ],
    ids=["x86", "x86-with-no-header", "other-width", "no-sve", "gpu"],
)
@pytest.mark.slow
def test_a_log_from_other_hardware_is_only_a_list_of_shapes(log, target, cause):
    found = rows(log, "-t", target, columns="measured_implementation time_us agreement")
    assert set(found) == {("", "", "")}
    assert "only a list of shapes" in rows(log, "-t", target, columns="note")[-1][0]
    table = flat(plan(log, "-t", target).stdout)
    assert "only a list of shapes" in table
    assert cause in table
    assert plan(log, "-t", target, "--fail-on", "mismatch").exit_code == 2


@pytest.mark.parametrize("setting", ["--dtype f16", "--threads 16", "--layout nchw", "--fast-math"])
def test_another_setting_makes_it_another_layer_than_the_one_that_ran(setting):
    log = header() + conv("gemm:ref")
    ((implementation, time),) = rows(log, *V1, *setting.split(), columns="implementation time_us")
    assert (implementation != "gemm:ref", time) == (True, "")


def test_a_setting_that_the_log_lacks_or_shares_keeps_its_evidence():
    assert rows(RUN, *V1, "--threads", "4", "--dtype", "f32", columns="time_us")[1] == ("3000",)


@pytest.mark.parametrize(
    ("option", "expected"),
    [("", "indirect_gemm:acl"), ("--alg=direct", "indirect_gemm:acl"), ("--alg=wino", "wino:acl")],
)
def test_benchdnn_text_goes_through_onednn_with_its_algorithm(option, expected):
    text = f"./benchdnn --conv {option} --stag=acdb mb1_ic96oc96_ih24oh24kh3ph1"
    assert rows(text, "-t", "neoverse-n1", columns="implementation") == [(expected,)]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (":a:blocked:aBcd8b", ("jit:sve_256", "as predicted", "1")),
        (":a:blocked:acdb", ("jit:sve_256", "as predicted", "1")),
        ("::blocked:abcd", ("jit:sve_256", "as predicted", "0")),
        ("::blocked:acdb", ("jit:sve_256", "mismatch", "0")),
    ],
)
def test_a_layout_that_was_left_to_onednn_is_not_the_callers(source, expected):
    log = header() + conv("jit:sve_256").replace("::blocked:acdb", source)
    assert rows(log, *V1, columns="implementation agreement verified") == [expected]


def test_weights_that_the_predicted_kernel_cannot_read_leave_it_unverified():
    log = header() + "".join(conv("indirect_gemm:acl", weights=w) for w in ("Acdb8a", "Acdb4a"))
    assert rows(log, *V1, columns="agreement verified") == [
        ("as predicted", "1"),
        ("cannot tell", "0"),
    ]


@pytest.mark.parametrize(("option", "verified"), [("", "1"), ("--attr-acc-mode=relaxed", "0")])
def test_what_a_layer_cannot_hold_leaves_it_unverified(option, verified):
    text = f"OMP_NUM_THREADS=4 ./benchdnn --conv {option} --stag=acdb {SPATIAL}"
    assert rows(text, *V1, columns="verified") == [(verified,)]


def diff(log, *args, env=None):
    Path("run.log").write_text(log)
    return run("diff", "run.log", *args, env=env)


@pytest.mark.parametrize("env", [None, NO_PLUGIN], ids=["plugin", "no-plugin"])
@pytest.mark.slow
def test_a_pin_of_a_log_holds_what_ran_but_not_its_times(env):
    log = header() + RUN + conv("gemm:ref", SPATIAL.replace("oc64", "oc32"))
    assert plan(log, *V1, "-o", "pin.json", env=env).exit_code == 0
    assert json.loads(Path("pin.json").read_text())["plans"][0]["nodes"][3]["answer"] == {
        "backend": "onednn",
        "implementation": "gemm:ref",
    }
    assert diff(log.replace(",3\n", ",4\n"), "--from", "pin.json", env=env).exit_code == 0
    for old, new in ((HYBRID, OTHER), ("gemm:ref", "ref:any"), ("jit_1x1:sve_256", "gemm:acl")):
        result = diff(log.replace(old, new), "--from", "pin.json", env=env)
        assert (result.exit_code, new in result.stdout) == (1, True)


@pytest.mark.slow
def test_a_pin_of_a_log_is_planned_again_without_a_false_difference():
    assert plan(header() + RUN + conv("gemm:ref"), *V1, "-o", "pin.json").exit_code == 0
    assert run("diff", "pin.json").exit_code == 0


@pytest.mark.slow
def test_what_ran_hides_no_change_in_the_rules():
    log = header() + RUN
    result = diff(log, *V1, "--from", "onednn-3.7", "--to", "onednn-3.12")
    assert (result.exit_code, "jit_1x1:sve_256" in result.stdout) == (1, True)
    write_plugin("mine.py", hook("select_cpu_gemm_kernel(problem)", repr(OTHER)))
    assert diff(log, *V1, "--plugin", "mine.py").exit_code == 1
    assert plan(log, *V1, "-o", "pin.json").exit_code == 0
    assert diff(log, "--from", "pin.json", "--plugin", "mine.py").exit_code == 1


def test_without_the_plugin_a_log_does_not_pass_by_agreeing_with_itself():
    result = diff(header() + RUN, *V1, "--from", "52.6.0", "--to", "53.2.0", env=NO_PLUGIN)
    assert (result.exit_code, "kernelpick-pytorch" in result.stderr) == (2, True)


def test_a_log_joins_a_model_by_shape_and_blas_layers_are_in_no_log():
    result = profiled(header() + RUN, *V1, "--via", "pytorch", "--format", "csv")
    assert cells(result, "op backend measured_kernel time_us outside_us agreement") == [
        ("conv", "acl", HYBRID, "3000", "", "as predicted"),
        ("conv", "onednn", "", "6000", "", "as predicted"),
        ("fc", "blas", "", "", "", "as predicted"),
        ("reorder", "", "", "", "1000", ""),
    ]


def test_with_no_framework_given_a_layer_that_is_not_in_the_log_cannot_be_told():
    result = profiled(header() + RUN, *V1, "--format", "csv")
    assert cells(result, "agreement verified")[1:3] == [("as predicted", "1"), ("cannot tell", "0")]
    assert "--via" in result.stderr


def test_a_layer_that_should_be_in_the_log_and_is_not_is_a_mismatch():
    net = NET.replace("1,10,256", "64,64,256")
    result = profiled(header() + RUN, *V1, "--via", "pytorch", "--fail-on", "mismatch", net=net)
    assert (result.exit_code, "Mismatch at classes" in result.stdout) == (1, True)


def test_a_layer_in_another_layout_than_the_rest_is_no_mismatch():
    odd = conv("jit:sve_256").replace("::blocked:acdb", ":a:blocked:aBcd8b")
    result = profiled(header() + RUN + odd, *V1, "--format", "csv", net=NET + NET.splitlines()[1])
    assert cells(result, "agreement verified")[3] == ("cannot tell", "0")


def test_of_several_runs_a_usual_one_is_taken():
    log = header() + "".join(RUN.replace(",6\n", f",{ms}\n") for ms in (90, 8, 6, 7))
    result = profiled(log, *V1, "--format", "csv")
    assert cells(result, "time_us outside_us")[1::2] == [("7000", ""), ("", "1000")]


def test_a_batch_may_run_one_product_at_a_time():
    net = "op,m,n,k,b,adj_rhs\nmatmul,32,48,64,3,1\n"
    result = profiled(header() + matmul("32x64:64x48") * 3, *V1, "--format", "csv", net=net)
    assert cells(result, "time_us") == [("3000",)]


@pytest.mark.parametrize(
    ("log", "net", "cause"),
    [
        (RUN, NET.replace("64,256,1", "64,128,1"), "a shape that the model does not have"),
        (RUN, NET + NET.splitlines()[1], "no whole number of runs"),
        (RUN + conv("indirect_gemm:acl"), NET, "no whole number of runs"),
        (matmul("1x256:256x10"), NET, "only 1 of the model's 3 layers"),
        (RUN.replace("sve_256", "avx2"), NET, "not code for an Arm CPU"),
    ],
    ids=["other-shape", "deeper", "cut-short", "a-part", "x86"],
)
def test_a_log_of_another_model_is_refused(log, net, cause):
    result = profiled(header() + log, *V1, net=net)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_a_log_in_another_type_is_a_mismatch_that_names_the_type():
    log = header() + conv("indirect_gemm:acl", dtype="f16")
    result = profiled(log, *V1, "--fail-on", "mismatch", net=NET)
    assert result.exit_code == 1
    assert "such as --dtype f16," in flat(result.stdout)


def test_a_line_that_is_no_layer_to_us_still_says_what_ran():
    log = header() + RUN + conv("gemm:ref", f"g2{SPATIAL}")
    found = cells(plan(log, *V1, "--format", "csv"), "status backend implementation time_us")
    assert found[-1] == ("not modelled", "onednn", "gemm:ref", "3000")
    grouped = header() + conv("gemm:ref", f"g2{SPATIAL}")
    gated = plan(grouped, *V1, "--fail-on", "outside-acl")
    assert (gated.exit_code, "convolution gemm:ref" in gated.stdout) == (1, True)
    plan(grouped, *V1, "-o", "pin.json")
    assert read_plans("pin.json")[0].nodes[0].implementation == "gemm:ref"


def test_a_profile_that_is_cut_short_is_refused_as_that():
    result = profiled(header() + RUN[:-20], *V1)
    assert (result.exit_code, "cut short" in result.stderr) == (2, True)


def test_without_the_plugin_the_gate_names_the_package():
    result = profiled(header() + RUN, *V1, "--fail-on", "mismatch", env=NO_PLUGIN)
    assert (result.exit_code, "install kernelpick-pytorch" in result.stderr) == (2, True)
