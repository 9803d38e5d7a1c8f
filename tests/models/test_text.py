import contextlib
import random

import pytest

from command import run
from conv_cases import spelt_out
from kernelpick.errors import InputError
from kernelpick.models import Gap, read_model, text
from kernelpick.questions.problems import Layer


@pytest.fixture
def read(tmp_path):
    def read(content, name="paste.txt", **options):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return read_model(tmp_path / name, **options).nodes

    return read


def conv(size=56, kernel=3, stride=1, pads=(1, 1), dilation=1, op="conv", **fields):
    window = spelt_out(size=size, channels=(8, 16), kernel=kernel, stride=stride, pad=pads * 2)
    return Layer(op=op, dilation_h=dilation, dilation_w=dilation, **window | fields)


def matmul(**fields):
    return Layer(op="matmul", m=10, n=20, k=30, **fields)


CONV = "mb1_ic8oc16_ih56oh56kh3sh1dh0ph1_iw56ow56kw3sw1dw0pw1"
ONE_ROW = {"in_h": 1, "kernel_h": 1, "pad_top": 0, "pad_bottom": 0}
DESCRIPTORS = {
    CONV: conv(),
    "ic8oc16ih56kh3ph1": conv(batch=2),
    "mb1ic8oc16ih56kh3": conv(pads=(0, 0)),
    "mb1ic8oc16ih56oh56kh3": conv(),
    "mb1ic8oc16ih56oh28kh3sh2": conv(stride=2, pads=(0, 1)),
    "mb1ic8oc16ih224oh112kh7sh2ph3": conv(224, 7, 2, (3, 2)),
    "mb1ic8oc16ih56oh28kh1sh2ph0": conv(56, 1, 2, (0, 0)),
    "mb1ic8oc16ih56oh28kh1sh2": conv(56, 1, 2, (0, 0)),
    "mb1ic8oc16ih56oh56kh3dh1": conv(dilation=2, pads=(2, 2)),
    "mb1ic8oc16ih56kh3ph1iw9kw1": conv(in_w=9, kernel_w=1, pad_left=0, pad_right=0),
    "mb1ic8oc16iw56kw3pw1": conv(**ONE_ROW),
    "g8mb1ic8oc16ih56kh3ph1": conv(op="depthwise"),
    "mb1_g1ic8oc16ih56kh3ph1": conv(),
    "mb4ic64oc10": Layer(op="fc", m=4, n=10, k=64, algorithm="inner_product"),
    "ic64ih7oc10": Layer(op="fc", m=2, n=10, k=64 * 49, algorithm="inner_product"),
    "ic64iw7oc10": Layer(op="fc", m=2, n=10, k=64 * 7, algorithm="inner_product"),
    "ic2id3oc10": Layer(op="fc", m=2, n=10, k=2 * 27, algorithm="inner_product"),
    "10x30:30x20": matmul(),
    "2x1x10x30:1x3x30x20:2x3x10x20": matmul(b=6),
    "mb2m10n20k30": matmul(b=2),
    "--matmul --stag=ba --wtag=BA8b4a 10x30:30x20": matmul(adj_lhs=True),
    "--matmul --dt=f16 --wtag=acb 2x10x30:2x30x20": matmul(b=2, dtype="f16", adj_rhs=True),
    f"--conv --mb=4 --cfg=bf16bf16f32 {CONV}": conv(batch=4, dtype="bf16"),
    f"--dt=s8:s8:s8 --attr-scales=wei:per_oc {CONV}": conv(
        dtype="qasymm8_signed", per_channel=True, input_zero_point=0, weights_zero_point=0
    ),
    f"--attr-fpmath=bf16 --attr-post-ops=relu+sum {CONV}": conv(fast_math=True, activation=True),
    f"--attr-post-ops=add:f32+relu {CONV}": conv(),
    f"ONEDNN_DEFAULT_FPMATH_MODE=BF16 ./benchdnn --conv {CONV}": conv(fast_math=True),
    f"./benchdnn --conv {CONV} --dt=f16": conv(),
    f"It is slow at 1920x1080 for `{CONV}`, as is m, n and k.": conv(),
    f"See {CONV}.": conv(),
    f"shape:{CONV}": conv(),
    f'|"{CONV}"|': conv(),
    f"\x1b[32m{CONV}\x1b[0m": conv(),
    "**10x30:30x20**": matmul(),
}


@pytest.mark.parametrize(("content", "layer"), DESCRIPTORS.items(), ids=DESCRIPTORS)
def test_descriptors(read, content, layer):
    assert [node.problem for node in read(content)] == [layer]


def verbose(head="onednn_verbose,exec,cpu", op="convolution", tensors="", extra="", sizes=CONV):
    tensors = tensors or "src_f32::blocked:acdb:f0 wei_f32::blocked:Acdb8a:f0 dst_f32::blocked:a:f0"
    return f"{head},{op},gemm:acl,forward_inference,{tensors},{extra},alg:direct,{sizes},0.25\n"


LINES = {
    "v1": (verbose("dnnl_verbose,exec,cpu"), conv()),
    "v3": (verbose("onednn_verbose,v1,primitive,exec,gpu:0"), conv()),
    "timestamp": (verbose("[12:00:01] onednn_verbose,1700000000.5,primitive,exec,cpu"), conv()),
    "mkl-dnn": (
        verbose("mkldnn_verbose,exec", tensors="fsrc:nchw fwei:Ohwi8o"),
        conv(layout="nchw"),
    ),
    "created-only": (verbose("onednn_verbose,create:cache_miss,cpu"), conv()),
    "no-time": (verbose().removesuffix(",0.25\n"), conv()),
    "threads": (
        "onednn_verbose,info,cpu,runtime:OpenMP,nthr:16\n" + verbose(),
        conv(threads=16),
    ),
    "fast-math": (
        verbose(
            tensors="src:f32::blocked:acdb::f0 wei:bf16:a:blocked:Acdb8a::f0",
            extra="attr-scratchpad:user attr-fpmath:bf16 attr-post-ops:eltwise_relu ",
        ),
        conv(fast_math=True, activation=True),
    ),
    "old-post-ops": (verbose(extra="post_ops:'eltwise_relu;';"), conv(activation=True)),
    "sum-first": (verbose(extra="attr-post-ops:sum+eltwise_relu"), conv()),
    "int8": (
        verbose(
            tensors="src_u8::blocked:acdb:f0 wei_s8::blocked:a:f0",
            extra="attr-scales:src0:0+wei:1",
        ),
        conv(dtype="qasymm8", per_channel=True, input_zero_point=0, weights_zero_point=0),
    ),
    "fc": (
        verbose(op="inner_product", sizes="mb4ic64oc10"),
        Layer(op="fc", m=4, n=10, k=64, algorithm="inner_product"),
    ),
    "matmul": (
        verbose(
            op="matmul",
            tensors="src:f16::blocked:ab::f0 wei:f16:a:blocked:ba::f0",
            sizes="10x30:30x20",
        ),
        matmul(dtype="f16", adj_rhs=True),
    ),
    "old-matmul": (
        verbose(op="matmul", tensors="src_f32::blocked:abc:f0", sizes="b2m10n20k30"),
        matmul(b=2),
    ),
}


@pytest.mark.parametrize(("content", "layer"), LINES.values(), ids=LINES)
def test_verbose_lines(read, content, layer):
    assert [node.problem for node in read(content)] == [layer]


HYBRID = verbose(tensors="src_f32::blocked:a:f0 wei_s8::blocked:a:f0")
GAPS = {
    "3-d": ("ic8oc8id9kd3", Gap.NOT_MODELLED, "3-D"),
    "groups": ("g2ic8oc8ih9kh3", Gap.CANNOT_RUN, "2 groups"),
    "cropped": ("ic8oc8ih9oh2kh3ph0", Gap.CANNOT_RUN, "negative padding"),
    "backward": (f"--conv --dir=BWD_D {CONV}", Gap.CANNOT_RUN, "backward"),
    "backward-log": (verbose().replace("forward_inference", "backward_data"), Gap.CANNOT_RUN, "ba"),
    "deconvolution": (f"--deconv {CONV}", Gap.NOT_MODELLED, "transposed"),
    "pooling": ("--pool mb1ic8_ih9oh4kh3sh2", Gap.NO_CHOICE, "only convolution"),
    "reorder": (verbose(op="reorder", sizes="3x4"), Gap.NO_CHOICE, "only convolution"),
    "hybrid": (HYBRID, Gap.CANNOT_RUN, "hybrid"),
    "run-time": (verbose(op="matmul", sizes="*x30:30x20"), Gap.NOT_MODELLED, "run time"),
    "cut-line": (verbose().partition("_iw")[0], Gap.NOT_MODELLED, "cut short"),
    "elided": ("mb1_ic8oc8_ih9oh9kh3sh1dh0ph1_...", Gap.NOT_MODELLED, "cut short"),
    "batch-file": ("./benchdnn --conv --batch=shapes", Gap.NOT_MODELLED, "another file"),
}


@pytest.mark.parametrize(("content", "gap", "reason"), GAPS.values(), ids=GAPS)
def test_what_is_not_planned_is_listed_with_the_reason(read, content, gap, reason):
    (node,) = read(content)
    assert (node.problem, node.gap) == (None, gap)
    assert reason in node.note


def test_a_layer_counts_once_for_each_run(read):
    create = "onednn_verbose,primitive,create:cache_miss,cpu"
    report = [
        f"$ ONEDNN_VERBOSE=all ./benchdnn --conv {CONV}\n",
        "onednn_verbose,info,oneDNN v3.4.0 (commit N/A)\n",
        "onednn_verbose,primitive,info,template:operation,engine,primitive,implementation\n",
        "onednn_verbose,primitive,create:dispatch,convolution,no scratchpad,src/a.cpp:21\n",
        verbose("onednn_verbose,primitive,create:dispatch,convolution,cpu"),
        verbose(create),
        "onednn_verbose,v1,primitive,exec:external,CpuGemmAssemblyWrapperKernel/a64_sgemm,0.2\n",
        verbose().strip() + verbose(),
        "onednn_verbose,graph,exec,cpu,100002,conv_post_ops,conv;relu\n",
        "0:PASSED __REPRO: --conv mb1ic8ih56oc16oh56kh3ph1\n",
        "perf,cpu,gemm:acl,,--mode=P --conv mb1ic8ih56oc16oh56kh3ph1,0.007,0.1\n",
        verbose(create, "inner_product", sizes="mb4ic64oc10"),
        "Segmentation fault\n",
    ]
    names = [node.name for node in read("".join(report))]
    assert names == ["convolution_1", "convolution_2", "inner_product_3"]


def test_a_batch_file_keeps_options_until_they_are_reset(read):
    nodes = read(
        "# ic1oc1ih1kh1\n--conv --dt=f16,s8\n"
        f'{CONV}n"res 2a"\n--reset\n{CONV}_nlast # again\n--ip\nmb4ic64oc10\n'
    )
    assert [(node.name, node.problem.dtype) for node in nodes] == [
        ("res 2a", "f16"),
        ("res 2a", "qasymm8_signed"),
        ("last", "f32"),
        ("inner_product_4", "f32"),
    ]


def test_dtype_replaces_each_layers_own(read):
    assert read(HYBRID, dtype="f16")[0].problem == conv(dtype="f16")
    assert read("op,dtype,m,n,k\nmatmul,f32,10,20,30", dtype="f16")[0].problem.dtype == "f16"


def test_a_table_of_layers(read):
    nodes = read(
        "My network;\nName;Op;In H;In W;In C;Out C;Kernel H;Kernel W;M;N;K;B\n"
        f"{CONV};;56;56;8;16;3;3;;;;\n;Depthwise;56;56;8;16;3;3;;;;\n"
        "scores;;;;;;;;10;20;30;4\nlogits;;;;;;;;10;20;30;1\n"
    )
    assert {node.name: node.problem for node in nodes} == {
        CONV: conv(pads=(0, 0)),
        "depthwise_2": conv(pads=(0, 0), op="depthwise"),
        "scores": matmul(b=4),
        "logits": Layer(op="fc", m=10, n=20, k=30),
    }
    assert "constant weights" in nodes[-1].note


FAULTS = {
    "": "holds no layers",
    "nothing to see": "holds no layers",
    "op,m,n,k\n": "holds no layers",
    "op,m,n,kk\n": "line 1: unknown column 'kk'. Did you mean k",
    "op,m,n,k\n\nfc,1,0,1": "line 3: op fc needs m, n, k",
    "name,m,in_h\na,1,1": "line 2: a layer needs either",
    "node,name,m,n,k\n": "node or name, not both",
    "\nic8oc16ih56kh3xx7": "line 2: cannot read 'xx7'",
    "ic8oc16ih56ih56kh3": "gives ih twice",
    "ic8oc16ih56oh56": "needs kh",
    "ic8ih56kh3": "needs oc",
    "ic0oc16ih56kh3": "ic must be at least 1",
    "ic8oc16ih2kh3": "leaves no output",
    "g3ic8oc16ih9kh3": "g3 must divide",
    "10x30:31x20": "cannot be multiplied",
    "--dt=half 10x30:30x20": "cannot read the data types 'half'",
    f"ic8oc{'9' * 5000}": "too large",
}


@pytest.mark.parametrize(("content", "message"), FAULTS.items(), ids=[c[:30] for c in FAULTS])
def test_bad_text_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("content", ["m,n,k\n" + "1,2,3\n" * 4, verbose() * 4], ids=["csv", "log"])
def test_too_many_layers_are_refused(read, monkeypatch, content):
    monkeypatch.setattr(text, "MOST_NODES", 3)
    with pytest.raises(InputError, match="more than 3 layers"):
        read(content)


def test_mutated_text_is_read_or_refused(read):
    draw, outcomes = random.Random(4), 0
    samples = [*DESCRIPTORS, *(line for line, _ in LINES.values())]
    for _ in range(600):
        sample = draw.choice(samples)
        at = draw.randrange(len(sample))
        slip = draw.choice(["", *'0-9,:x*_n" \n', "99999999999", "dh-1", "oh-3"])
        with contextlib.suppress(InputError):
            outcomes += bool(read(sample[:at] + slip + sample[at + draw.randrange(3) :]))
    assert 200 < outcomes < 600


def test_plan_reads_a_paste_from_standard_input():
    result = run("plan", "-", "--target", "mali-g76", "--format", "csv", stdin=verbose())
    assert result.exit_code == 0
    assert result.stdout.splitlines()[1].startswith("convolution_1,convolution,")
