"""Reading timings from CSV files and from gemm_tuner's JSON."""

import json

import pytest

from conv_cases import spelt_out
from kernelpick import Conv, Gemm, GemmConfig, InputError, TiledGemm
from kernelpick.questions.kinds import KINDS
from kernelpick.tuning.fit import timings as limits
from kernelpick.tuning.fit.csv_timings import read_csv_timings
from kernelpick.tuning.fit.tuner_timings import read_tuner_timings

CLEAN = "m,n,k,kernel,time_us\n1,8,8,native,1.5\n1,8,8,reshaped,3\n2,8,8,native,4\n"
TIMES = {Gemm(1, 8, 8): {"native": 1.5, "reshaped": 3}, Gemm(2, 8, 8): {"native": 4}}


@pytest.fixture
def read(tmp_path):
    def read(text, kind="gemm", **options):
        path = tmp_path / "times.csv"
        path.write_text(text)
        return read_csv_timings(path, KINDS[kind], lambda name: name == "ours", **options)

    return read


def with_column(name, *cells):
    return "".join(f"{a},{b}\n" for a, b in zip(CLEAN.split(), (name, *cells), strict=True))


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (CLEAN, "at their defaults: b=1, dtype=f32, rhs_constant=1."),
        ("Run 7\n\n" + CLEAN.upper().replace(",", ";").replace(".", ","), "defaults"),
        (CLEAN + "2,8,8,native,900\n2,8,8,native,3\n", "merged into their median: 2."),
        (CLEAN + "2,8,8,reshaped,\n3,8,8,native,N/A\n", "with no time: 2."),
        (with_column("Comment", "a", "", "c"), "Columns ignored: Comment."),
        (with_column("target", "ours", "", "ours") + "1,8,8,native,9,x\n", "another target: 1."),
    ],
    ids=["clean", "spreadsheet", "repeats", "missing", "extra-column", "targets"],
)
def test_forms_of_the_same_timings(read, text, note):
    timings = read(text)
    assert timings.times == TIMES
    assert note in " ".join(timings.notes)


def with_times(separator, *times, k="8"):
    problems = ((1, "native"), (1, "reshaped"), (2, "native"))
    rows = [(m, 8, k, kernel, time) for (m, kernel), time in zip(problems, times, strict=True)]
    header = ("m", "n", "k", "kernel", "time_us")
    return "".join(separator.join(f'"{cell}"' for cell in row) + "\n" for row in (header, *rows))


@pytest.mark.parametrize(
    ("separator", "cells", "times"),
    [
        (",", ("1.060", "95", "12.5"), (1.06, 95, 12.5)),
        (",", ("1.060", "95.000", "12.500"), (1.06, 95, 12.5)),
        (",", ("1,060", "95", "12.5"), (1060, 95, 12.5)),
        (",", ("1,060", "95", "2,000,100"), (1060, 95, 2_000_100)),
        (";", ("1.060", "0.950", "12"), (1.06, 0.95, 12)),
        (";", ("1.060", "95", "12,5"), (1060, 95, 12.5)),
        (";", ("1,060", "95", "2.100,25"), (1.06, 95, 2100.25)),
        (";", ("1 060", "1'095.5", "1,2E+03"), (1060, 1095.5, 1200)),
        ("\t", ("1.060", "95", "1234.567"), (1.06, 95, 1234.567)),
    ],
)
def test_other_rows_settle_what_a_mark_means(read, separator, cells, times):
    found = read(with_times(separator, *cells)).times
    assert tuple(time for each in found.values() for time in each.values()) == times


@pytest.mark.parametrize(
    ("separator", "cells"),
    [
        *((mark, ("95", time, "630")) for mark in ",;\t" for time in ("1.060", "1,060", "12.345")),
        (";", ("1.060", "2.100", "3.000")),
        (",", ("1,060", "2,100", "3,000")),
        (";", ("1.5", "1.060", "2,5")),
    ],
)
def test_an_ambiguous_time_is_refused(read, separator, cells):
    with pytest.raises(InputError, match=r"line [23]: time_us is '1.*decimals or thousands"):
        read(with_times(separator, *cells))


def test_sizes_and_weights_follow_the_files_marks(read):
    timings = read(with_times(";", "1.060,5", "95,0", "2.100", k="1.152"))
    assert timings.times[Gemm(2, 8, 1152)] == {"native": 2100}
    assert "Numbers such as 2.100 are read as 2100." in timings.notes
    with pytest.raises(InputError, match=r"line 2: k is '1\.000', where the point may mark"):
        read(with_times(";", 1, 2, 3, k="1.000"))
    with pytest.raises(InputError, match=r"line 4: weight is '1\.200', where the point may mark"):
        read(with_column("weight", 1, 1, "1.200").replace("1.5", "2"))


def test_weights(read):
    weights = read(with_column("count", 3, 3, ""), columns=[("weight", "Count")]).weights
    assert weights == {Gemm(1, 8, 8): 3, Gemm(2, 8, 8): 1}


def test_one_heading_feeds_several_columns(read):
    text = "size,in_channels,filters,kernel,pad,method,t\n9,3,8,3,1,gemm,2\n9,3,8,3,1,direct,1\n"
    columns = [("in_h,in_w", "size"), ("out_c", "filters"), ("time_us", "t")]
    timings = read(text + "7,3,8,1,0,gemm,1\n", "conv", columns=columns, settings=[("stride", "2")])
    sizes = spelt_out(size=9, channels=(3, 8), kernel=3, stride=2, pad=1)
    assert timings.times[Conv(**sizes)] == {"gemm": 2, "direct": 1}
    assert "From options: stride_h=2, stride_w=2." in timings.notes


def test_headings_can_be_swapped(read):
    assert Gemm(8, 2, 8) in read(CLEAN, columns=[("m", "n"), ("n", "m")]).times


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN + "0,8,8,native,1\n", {}, "line 5: m must be a whole number"),
        (CLEAN + ",8,8,native,1\n", {}, "line 5: gemm needs m"),
        (CLEAN + "3,8,8,nativ,1\n", {}, "line 5: kernel cannot be 'nativ'"),
        (CLEAN + "3,8,8,native,0\n", {}, "line 5: time_us must be"),
        (CLEAN + "3,8,8,native,-2\n", {}, "line 5: time_us must be"),
        (CLEAN + "3,8,8,native,inf\n", {}, "line 5: time_us must be"),
        (CLEAN.replace("time_us", "ms"), {}, "line 1: no column for time_us"),
        (CLEAN.replace("m,n", "rows,n"), {}, "line 1: no column for m. Name one with --column"),
        (CLEAN.replace("reshaped", "native"), {}, "a problem on which 2 answers were timed"),
        (with_column("weight", 1, 2, 1), {}, "line 3: weight is 2, but an earlier row"),
        (CLEAN, {"settings": [("m", "1")]}, "line 4: m is '2', but an option says 1"),
        (CLEAN, {"settings": [("layout", "nchw")]}, "these timings have no 'layout'"),
        (CLEAN, {"columns": [("m", "rows")]}, "line 1: no column for rows"),
    ],
)
def test_bad_csv(read, text, options, message):
    with pytest.raises(InputError) as raised:
        read(text, **options)
    assert message in str(raised.value)


def test_a_limit_stops_the_reading(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PROBLEMS", 1)
    with pytest.raises(InputError, match="line 4: there are more problems than the limit, 1"):
        read(CLEAN)


def tuner_run(folder, program, args, *timers, errors=()):
    measurements = {
        f"OpenCLTimer/kernel_{number} GWS[8,8,1]": {"raw": raw, "unit": "ms"}
        for number, raw in enumerate(timers)
    }
    run = {
        "CommandLine": f"./benchmark_{program} --example_args={args},--type=f16,--tuner-mode=rapid "
        "--iterations=3 --instruments=OPENCL_TIMER_MS ",
        "tests": {f"benchmark_{program}": {"errors": errors, "measurements": measurements}},
    }
    path = folder / f"{program}_{args.replace(',', '_')}.mlgo_benchmark"
    path.write_text(json.dumps(run))
    return path


@pytest.fixture
def runs(tmp_path):
    tuner_run(tmp_path, "cl_gemm_native", "9,8,7,1,2,4,8", [3, 90, 2])
    tuner_run(tmp_path, "cl_gemm_native", "9,8,7,1,4,4,4", [4])
    tuner_run(tmp_path, "cl_gemm_native", "9,8,7,1,8,4,4")
    tuner_run(tmp_path, "cl_gemm_native", "9,8,7,1,1,4,4", [1], errors=["out of resources"])
    tuner_run(tmp_path, "cl_gemm_reshaped", "9,8,7,1,2,4,8,3,5,1,0,0,1", [0.5], [2])
    tuner_run(tmp_path, "cl_gemm_reshaped_rhs_only", "6,8,7,2,2,4,8,5,0,1,0", [1])
    return tmp_path


def test_tuner_files_time_block_sizes(runs):
    def gemm(kernel, m=9, b=1):
        return TiledGemm(kernel=kernel, m=m, n=8, k=7, b=b, dtype="f16")

    timings = read_tuner_timings([runs], KINDS["gemm-config"])
    both = GemmConfig(2, 4, 8, 3, 5, True, lhs_transpose=True, export_to_cl_image=True)
    assert timings.times == {
        gemm("native"): {GemmConfig(2, 4, 8): 3000, GemmConfig(4, 4, 4): 4000},
        gemm("reshaped"): {both: 2500},
        gemm("reshaped_only_rhs", 6, 2): {GemmConfig(2, 4, 8, h0=5, rhs_transpose=True): 1000},
    }
    assert timings.notes == ("Runs left out, with an error or no time: 2.",)


def test_a_kernel_type_has_the_time_of_its_quickest_run(runs):
    assert read_tuner_timings(sorted(runs.iterdir()), KINDS["gemm"]).times == {
        Gemm(9, 8, 7, 1, "f16"): {"native": 3000, "reshaped": 2500},
        Gemm(6, 8, 7, 2, "f16"): {"reshaped_only_rhs": 1000},
    }


def test_runs_under_two_drivers_are_refused(tmp_path):
    for args, driver in (("9,8,7,1,2,4,8", "r32p1"), ("9,8,7,1,4,4,4", "r38p1")):
        path = tuner_run(tmp_path, "cl_gemm_native", args, [1])
        path.write_text(json.dumps(json.loads(path.read_text()) | {"CL_DEVICE_VERSION": driver}))
    with pytest.raises(InputError, match=r"CL_DEVICE_VERSION is 'r38p1', but .* has 'r32p1'"):
        read_tuner_timings([tmp_path], KINDS["gemm"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("CommandLine", "Command", 'has a "CommandLine"'),
        ("=9,8,7,1,", "=9,8,7,", "must give m, n, k, b, m0, n0, k0, but it has 6 values"),
        ("=9,8", "=x,8", "CommandLine: m must be a whole number"),
        ("f16", "f17", "CommandLine: dtype cannot be 'f17'"),
        ('"benchmark_cl_gemm_native"', '"graph_vgg16"', "tests: 'graph_vgg16' is not one of"),
        ("OpenCLTimer", "Wall clock", "--instruments=OPENCL_TIMER_MS"),
        ("[1]", "[-1]", 'needs "raw", a list of times'),
        ('"ms"', '"cycles"', 'a "unit" from: ns, us, ms, s'),
        ("}}}}", "", "not valid JSON"),
    ],
)
def test_bad_tuner_file(tmp_path, old, new, message):
    path = tuner_run(tmp_path, "cl_gemm_native", "9,8,7,1,2,4,8", [1])
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError) as raised:
        read_tuner_timings([path], KINDS["gemm"])
    assert str(raised.value).startswith(str(path))
    assert message in str(raised.value)
