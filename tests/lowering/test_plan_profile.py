"""``plan --profile`` with runs that have no shapes. The files are made up."""

import json
import re
import shlex
from pathlib import Path

import pytest

import kernelpick
from command import rows_of, run
from kernelpick.lowering.runs.kernel_names import todays_name

pytestmark = pytest.mark.usefixtures("own_folder")

NET = """name,op,in_h,in_w,in_c,out_c,kernel_h,kernel_w,pad_top,pad_bottom,pad_left,pad_right,m,n,k
stem,conv,32,32,3,32,3,3,1,1,1,1,,,
spatial,depthwise,32,32,32,32,3,3,1,1,1,1,,,
project,conv,32,32,32,96,1,1,0,0,0,0,,,
classes,fc,,,,,,,,,,,1,1000,96
"""
LOWP = "gemmlowp_mm_reshaped_only_rhs_t_fused_output_stage_fixedpoint"
GPU = ("-t", "mali-g77", "--dtype", "uint8")
# Valhall's quantized blocks are 4x4, and 1x4 for one row. Each kernel has its time.
WORKLOADS = (
    ("ClConvolution2d", {"im2col3x3_nhwc GWS[2,1024,1]": 50, f"{LOWP} GWS[8,256,1]": 150}),
    ("ClDepthwiseConvolution", {"dwc_MxN_native_quantized8_nhwc GWS[4,32,32]": 100}),
    ("ClConvolution2d", {f"{LOWP} GWS[32,8,32]": 600}),
    ("ClPooling2d", {"pooling_layer_MxN_quantized_nhwc GWS[24,1,1]": 60}),
    ("ClConvolution2d", {f"{LOWP} GWS[256,1,1]": 40}),
)


def armnn(workloads=WORKLOADS, runs=(1,), names=("",) * 5):
    def timed(times):
        return {"type": "Measurement", "raw": times, "unit": "us"}

    events = {}
    for number, (workload, kernels) in enumerate(workloads):
        events[f"{names[number]}{workload}Workload_Execute_#{number}"] = {
            f"OpenClKernelTimer/{place}: {label}_#{number}": timed([time * by for by in runs])
            for place, (label, time) in enumerate(kernels.items())
        }
    return "ArmNN v25.0.0\n" + json.dumps({"ArmNN": {"inference_measurements_#1": events}})


def graph(*kernels, header=""):
    lines = [f"  SchedulerTimer/{path} #{n}:    AVG=0.5000 ms\n" for n, path in enumerate(kernels)]
    return header + "".join(sorted(lines))


GEMM = "CpuGemmAssemblyWrapperKernel"
CPU_KERNELS = (
    "stem/CpuIm2ColKernel",
    f"stem/{GEMM}/a64_hybrid_fp32_mla_6x16",
    "spatial+relu/CpuDepthwiseConv2dAssemblyWrapperKernel",
    "project/CpuWeightsReshapeKernel",
    f"project/{GEMM}/sgemm_12x8",
    "pool/CpuPool2dKernel",
    f"classes/{GEMM}/a64_hybrid_fp32_mla_4x24",
)


def plan(profile, *args, net=NET):
    Path("net.csv").write_text(net)
    Path("run.prof").write_text(profile)
    return run("plan", "net.csv", "--profile", "run.prof", *args)


def rows(profile, *args, columns, net=NET):
    found = rows_of(plan(profile, *args, "--format", "csv", net=net))
    return [tuple(row[name] for name in columns.split()) for row in found]


def flat(text):
    return " ".join(text.split())


def test_each_layer_has_its_kernel_and_share_and_the_rest_of_the_time_is_shown():
    columns = "op measured_kernel time_us time_share outside_us agreement"
    assert rows(armnn(), *GPU, columns=columns) == [
        ("conv", LOWP, "200", "0.2", "50", "as predicted"),
        ("depthwise", "dwc_MxN_native_quantized8_nhwc", "100", "0.1", "", "as predicted"),
        ("conv", LOWP, "600", "0.6", "", "as predicted"),
        ("fc", LOWP, "40", "0.04", "", "as predicted"),
        ("Pooling2d", "", "", "0.06", "60", ""),
    ]


def test_the_table_the_json_and_the_page_say_the_same():
    table = flat(plan(armnn(), *GPU, "--fail-on", "mismatch").stdout)
    assert "4 of the model's 4 layers" in table
    assert re.search(r"project 1 32x32 32>96 k1 \S+ gemm A \S+ 0.600 60.0% \[1\] yes", table)
    assert table.count("32x32 32>96 k1") == 1
    assert "Pooling2d 1 0.060 6.0% im2col3x3_nhwc 1 0.050 5.0% within the layers' times" in table
    (saved,) = json.loads(plan(armnn(), *GPU, "--format", "json").stdout)["plans"]
    assert (saved["run"]["time_us"], saved["nodes"][2]["measured"]["time_us"]) == (1000, 600)
    assert [(each["name"], each["time_share"]) for each in saved["outside"]] == [
        ("Pooling2d", 0.06),
        ("im2col3x3_nhwc", 0.05),
    ]


@pytest.mark.slow
def test_the_page_keeps_a_profiles_text_as_text():
    workloads = [*WORKLOADS[:2], ("ClConvolution2d", {"gemmlowp_mm_<b>": 600}), *WORKLOADS[3:]]
    page = plan(armnn(workloads), *GPU, "--format", "html").stdout
    assert all(
        text in page for text in ("60.0%", "Pooling2d", "gemmlowp_mm_&lt;b&gt;", "--op=conv")
    )
    assert "gemmlowp_mm_<b>" not in page


def test_where_the_built_kernel_is_unknown_the_hooks_are_checked():
    found = rows(armnn(), *GPU, "--release", "21.05", columns="agreement")
    assert found[:3] == [("as predicted",), ("cannot tell",), ("as predicted",)]


def test_of_several_runs_the_first_is_left_out():
    assert rows(armnn(runs=(9, 1, 1)), *GPU, columns="time_us")[0] == ("200",)


def test_times_that_are_all_zero_are_no_times():
    found = rows(armnn(runs=(0,)), *GPU, columns="time_us time_share agreement")
    assert found[0] == ("", "", "as predicted")
    assert "with no times" in plan(armnn(runs=(0,)), *GPU).stdout


@pytest.mark.parametrize(
    ("kernel", "difference"),
    [
        (f"{LOWP} GWS[16,8,32]", "its GWS does not fit m0=4 and n0=4"),
        (f"{LOWP} GWS[32,16,32]", "its GWS does not fit m0=4 and n0=4"),
        ("gemmlowp_mm_native GWS[32,8,32]", "another kernel ran"),
        ("direct_convolution_nhwc GWS[24,1024,1]", "the method was direct"),
    ],
)
@pytest.mark.slow
def test_a_mismatch_has_all_that_a_bug_report_needs(kernel, difference):
    profile = armnn([*WORKLOADS[:2], ("ClConvolution2d", {kernel: 600}), *WORKLOADS[3:]])
    result = plan(profile, *GPU, "--fail-on", "mismatch")
    assert result.exit_code == 1
    report = result.stdout.partition("For a bug report")[2]
    setup = f"kernelpick {kernelpick.__version__}, target mali-g77, ACL 52.6.0, called directly"
    for fact in (setup, "Arm NN 25.0.0", kernel, difference, "by only-rhs/q8"):
        assert fact in flat(report)
    command = next(line for line in report.splitlines() if "layer: " in line)
    assert LOWP in run(*shlex.split(command)[2:]).stdout
    assert rows(profile, *GPU, columns="verified")[:3] == [("1",), ("1",), ("0",)]


@pytest.mark.parametrize(
    ("net", "cause"),
    [
        (NET.replace("project,conv,32,32,32,96,1,1,0,0,0,0,,,\n", ""), "the model has 3 layers"),
        (NET.replace("spatial,depthwise", "spatial,conv"), "'spatial', is a conv layer, where"),
        (NET.replace("32,32,32,96", "16,16,32,96"), "'project', has a shape or layout that"),
        (NET.replace("3,32,3,3,1,1,1,1", "3,32,5,5,2,2,2,2"), "'stem', has a shape or layout that"),
        (NET.replace("1,1000,96", "1,10,96"), "'classes', has a shape or layout that"),
        (NET.replace("conv,32,32,32,96,1,1,0,0,0,0,,,", "fc,,,,,,,,,,,1024,96,32"), "is a fc"),
    ],
)
def test_a_profile_of_another_model_is_refused(net, cause):
    result = plan(armnn(), *GPU, net=net)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "run.prof is not a profile of net" in result.stderr
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("profile", "args", "cause"),
    [
        (armnn(), "-t cortex-a76 --dtype uint8", "it ran on a GPU"),
        (armnn(), "-t g77,g76 --dtype uint8", "one target"),
        (armnn(), "-t g77 --dtype uint8 -o run.prof", "run.prof"),
        (graph(*CPU_KERNELS), "-t g77", "it ran on a CPU"),
        (graph(*CPU_KERNELS).replace("a64_hy", "sve_hy"), "-t cortex-a76", "needs SVE"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_a_run_of_another_device_is_refused_and_kept(profile, args, cause):
    result = plan(profile, *args.split())
    assert (result.exit_code, Path("run.prof").read_text()) == (2, profile)
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("profile", "args", "dtype"),
    [(armnn(), "-t g77", "qasymm8"), (graph(*CPU_KERNELS), "-t cortex-a76 --dtype f16", "f32")],
    ids=["armnn", "graph"],
)
def test_a_run_in_another_type_is_a_mismatch_that_names_the_type(profile, args, dtype):
    result = plan(profile, *args.split(), "--fail-on", "mismatch")
    assert result.exit_code == 1
    assert f"such as --dtype {dtype}," in flat(result.stdout)


def test_the_gate_needs_something_measured():
    result = run("plan", "resnet50", "-t", "g76", "--fail-on", "mismatch")
    assert result.exit_code == 2
    assert "needs --profile" in result.stderr


def test_a_graph_example_on_a_cpu():
    columns = "op measured_kernel outside_us agreement"
    assert rows(graph(*CPU_KERNELS), "-t", "cortex-a73", columns=columns) == [
        ("conv", "a64_hybrid_fp32_mla_6x16", "500", "as predicted"),
        ("depthwise", "CpuDepthwiseConv2dAssemblyWrapperKernel", "", "cannot tell"),
        ("conv", "sgemm_12x8", "500", "mismatch"),
        ("fc", "a64_hybrid_fp32_mla_4x24", "", "as predicted"),
        ("CpuPool2dKernel", "", "500", ""),
    ]


def test_on_a_cpu_the_kernels_around_a_gemm_tell_of_its_window():
    pointwise = NET.replace("3,32,3,3,1,1,1,1", "3,32,1,1,0,0,0,0")
    result = plan(graph(*CPU_KERNELS), "-t", "cortex-a73", net=pointwise)
    assert (result.exit_code, "CpuIm2ColKernel" in result.stderr) == (2, True)


def test_with_no_names_a_winograd_layers_last_kernel_does_not_mark_the_next():
    net = "op,in_h,in_w,in_c,out_c,kernel_h,kernel_w\nconv,56,56,64,64,3,3\nconv,54,54,64,64,1,1\n"
    product, transform = f"{GEMM}/a64_sgemm_8x12", "CpuWinogradConv2dTransform{}Kernel"
    profile = graph(transform.format("Input"), product, transform.format("Output"), product)
    assert len(rows(profile, "-t", "cortex-a73", columns="measured_kernel", net=net)) == 2


def test_the_runs_settings_are_taken_unless_others_are_given():
    profile = graph(*CPU_KERNELS, header="Threads : 4\n")
    assert "4 threads" in plan(profile, "-t", "cortex-a73").stdout.splitlines()[0]
    table = plan(profile, "-t", "cortex-a73", "--threads", "2").stdout
    assert "The run had threads=4, but the plan has 2." in table


def test_names_put_branches_in_the_models_order():
    swapped = graph(*CPU_KERNELS[3:5], *CPU_KERNELS[:3], *CPU_KERNELS[5:])
    assert rows(swapped, "-t", "cortex-a73", columns="measured_kernel")[2] == ("sgemm_12x8",)
    order = (2, 1, 0, 3, 4)
    profile = armnn([WORKLOADS[n] for n in order], names=[f"Op:0:{n}_" for n in order])
    assert rows(profile, *GPU, columns="time_us")[:3] == [("200",), ("100",), ("600",)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("sgemm_12x8", "a64_sgemm_8x12"),
        ("gemm_u8_12x8_2d", "a64_gemm_u8_8x12"),
        ("CpuDepthwiseConvolutionNativeKernel", "CpuDepthwiseConv2dNativeKernel"),
        ("direct_convolution_quantized", "direct_convolution_quantized"),
        ("direct_convolution3x3_nhwc", "direct_convolution_nhwc"),
        ("gemm_mm_native", "gemm_mm_native"),
    ],
)
def test_renamed_kernels(old, new):
    assert todays_name(old) == new


@pytest.mark.parametrize(
    "kernel", ["gemv_batched[a64_sgemm_8x12]", "CpuDirectConvolutionLayerKernel"]
)
def test_every_form_of_a_cpu_layers_kernel_is_compared(kernel):
    profile = graph(*CPU_KERNELS[:-1], f"classes/{GEMM}/{kernel}")
    assert rows(profile, "-t", "cortex-a73", columns="agreement")[3] == ("mismatch",)
