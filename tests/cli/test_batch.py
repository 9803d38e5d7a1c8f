import pytest

import recorded
from command import rows_of, run
from csv_files import csv_text
from kernelpick.cli.batch import problems
from kernelpick.questions.kinds import KINDS
from plugin_files import hook, write_plugin

pytestmark = pytest.mark.slow

G76 = ("--target", "mali-g76")
NO_GPU_PLUGINS = {"KERNELPICK_DISABLE": "bifrost,valhall"}


def batch(kind, text, *options, env=None):
    return run("batch", kind, "-", *options, stdin=text, env=env)


def release_of(name):
    """The option for a recording of 52.3.0 that has no column to say so."""
    is_undated = "release" not in recorded.rows(name)[0]
    return ("--release", "52.3.0") if is_undated else ()


WHOLE_FILES = """
    gpu/gemm gpu/gemm-config gpu/matmul gpu/matmul-config gpu/conv gpu/layer gpu/device
    gpu-52.6/layer
    cpu/conv cpu/ukernel cpu/cpu-gemm history/gemm-config history/add-mws
"""


@pytest.mark.parametrize("name", WHOLE_FILES.split())
def test_a_recorded_file_comes_back_cell_for_cell(name):
    rows = recorded.rows(name)
    found = rows_of(run("batch", name.split("/")[1], recorded.path(name), *release_of(name)))
    assert list(found[0]) == [*rows[0], "plugin", "rule", "fallback"]
    assert [{column: row[column] for column in rows[0]} for row in found] == rows
    assert {row["fallback"] for row in found} == {"0"}


@pytest.mark.parametrize(
    "name", ["gpu/gemm", "gpu/layer", "history/matmul-config", "history/ukernel"]
)
def test_inputs_alone_get_the_recorded_answers_over_several_runs(name, monkeypatch):
    monkeypatch.setattr(problems, "RUN", 2000)
    kind, rows = name.split("/")[1], recorded.rows(name)
    inputs = [column for column in rows[0] if column not in KINDS[kind].outputs]
    found = rows_of(batch(kind, csv_text(rows, inputs), *release_of(name)))
    assert [{column: row[column] for column in rows[0]} for row in found] == rows


def test_answers_in_the_input_are_replaced():
    clean = batch("gemm", "m,n,k\n1,64,8\n", *G76)
    stale = batch("gemm", "kernel,m,n,k,plugin,rule,fallback\n=x,1,64,8,a,b,c\n", *G76)
    assert rows_of(stale) == rows_of(clean)


def test_a_spreadsheets_file_gives_the_same_output():
    clean = "target,release,dtype,m,n,k,rhs_constant\nmali-g76,23.05,f16,4096,64,8,1\n"
    saved = "\ufeffShapes;;\r\nTarget;Release;DType;M;N;K;RHS constant;\r\n;;\r\n"
    saved += "Mali-G76 ;23,05;F16;4096,0; 64;8;TRUE;\r\n"
    assert rows_of(batch("gemm", saved)) == rows_of(batch("gemm", clean))


def test_an_empty_cell_takes_the_option_or_the_default():
    text = "target,m,n,k,b\n,784,128,1152,\nmali-t800,784,128,1152,1\nmali-g76,784,128,1152,1\n"
    first, second, third = rows_of(batch("gemm", text, "--device", "Mali-G76 MC4"))
    assert (first["plugin"], second["plugin"]) == ("bifrost", "midgard")
    assert first == third | {"target": "", "b": ""}


def test_empty_cells_at_either_end_and_empty_rows():
    text = "b,dtype,m,n,k,rhs_constant\n,,784,128,1152,\n1,f32,784,128,1152,1\n"
    first, second = rows_of(batch("gemm", text, *G76))
    assert first == second | {"b": "", "dtype": "", "rhs_constant": ""}
    assert rows_of(batch("gemm", f"{text},,,,,\n", *G76)) == [first, second]


@pytest.mark.parametrize(
    ("row", "message"),
    [("f32,,2,3,1", "m is empty"), ("f32,1,2,3,-1", "not '-1'"), ("-1,1,2,3,", "cannot be '-1'")],
)
def test_neither_a_needed_cell_nor_minus_one_takes_a_default(row, message):
    result = batch("gemm", f"dtype,m,n,k,b\n{row}\n", *G76)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_release_cell_wins_over_the_option():
    rows = {}
    for row in recorded.rows("history/gemm"):
        key = tuple(value for name, value in row.items() if name not in ("release", "kernel"))
        other = rows.setdefault(key, row)
        if other["kernel"] != row["kernel"]:
            break
    text = csv_text([row, other | {"release": ""}])
    found = rows_of(batch("gemm", text, "--release", other["release"]))
    assert [each["kernel"] for each in found] == [row["kernel"], other["kernel"]]


def test_an_unknown_kind_lists_device_among_the_kinds():
    result = batch("gpu", "m,n,k\n", *G76)
    assert result.exit_code == 2
    assert result.stderr.rstrip().partition("The kinds are: ")[2].split(", ") == [*KINDS, "device"]


def test_a_header_alone_gives_a_header():
    assert batch("gemm", "m,n,k\n", *G76).stdout == "m,n,k,kernel,plugin,rule,fallback\n"


def test_each_missing_package_is_named_once():
    text = "target,m,n,k\n" + "".join(f"{t},9,9,9\n" for t in ("g76", "g71", "g77", "g720", "t800"))
    result = batch("gemm", text, env=NO_GPU_PLUGINS)
    assert [row["fallback"] for row in rows_of(result)] == ["1", "1", "1", "1", "0"]
    bifrost, valhall = result.stderr.splitlines()
    assert "kernelpick-bifrost" in bifrost
    assert "kernelpick-valhall" in valhall


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("m,n,k\n9,9,9\n", ["--strict"]),
        ("m,n,k\n9,9,9\n", ["--release", "23.05"]),
        ("release,m,n,k\n,9,9,9\n", []),
    ],
    ids=["strict", "release-option", "release-column"],
)
def test_a_fallback_can_be_an_error(text, options):
    result = batch("gemm", text, *G76, *options, env=NO_GPU_PLUGINS)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "kernelpick-bifrost" in result.stderr


def test_an_override_changes_its_rows_only_and_its_name_stays_text(tmp_path):
    few_rows = hook("select_gemm_kernel(problem)", "'native' if problem.m < 64 else None")
    plugin = write_plugin(tmp_path / "=small.py", few_rows)
    text = "m,n,k\n63,128,1152\n64,128,1152\n"
    changed, kept = rows_of(batch("gemm", text, *G76, "--plugin", plugin))
    assert changed["kernel"] == "native"
    assert "small" in changed["plugin"]
    assert not changed["plugin"].startswith("=")
    assert kept == rows_of(batch("gemm", text, *G76))[1]


def test_devices_keep_their_case_and_stay_text():
    names = ["Mali-G76 MC4", "mali-g76", "=1+1", '"a,\x1b[2J"']
    result = batch("device", "\n".join(["Device name", *names]))
    assert [(row["device_name"], row["target"]) for row in rows_of(result)] == [
        ("Mali-G76 MC4", "mali-g76"),
        ("mali-g76", "mali-5thgen"),
        ("'=1+1", "mali-5thgen"),
        ("a,\\x1b[2J", "mali-5thgen"),
    ]
    (notice,) = result.stderr.splitlines()
    assert "does not recognise 3 of 4 devices" in notice


HEAD, GOOD = "target,dtype,m,n,k\n", "g76,f32,1,2,3\n"
WRAPS = "g77,f32,65536,65536,3\n"
FAULTS = {
    "zero": (HEAD + GOOD + "g76,f32,1,0,3\n", "line 3: n must be a whole number"),
    "negative": (HEAD + "g76,f32,-1,2,3\n", "line 2: m must be a whole number"),
    "fraction": (HEAD + "g76,f32,1.5,2,3\n", "line 2: m must be a whole number"),
    "thousands": (HEAD + 'g76,f32,"1,000",2,3\n', "line 2: m must be a whole number"),
    "too-large": (HEAD + "g76,f32,4294967297,2,3\n", "line 2: m must be a whole number"),
    "far-too-large": (HEAD + f"g76,f32,{2**64 + 1},2,3\n", "line 2: m must be a whole number"),
    "empty": (HEAD + GOOD + "g76,f32,1,2,\n", "line 3: k is empty"),
    "dtype": (HEAD + "g76,f116,1,2,3\n", "line 2: dtype cannot be 'f116'. Did you mean f16?"),
    "target": (HEAD + GOOD + "g7b,f32,1,2,3\n", "line 3: unknown target 'g7b'"),
    "no-target": (HEAD + GOOD + ",f32,1,2,3\n", "line 3: no target"),
    "cpu": (HEAD + "cpu+neon,f32,1,2,3\n", "line 2: gemm is a question for a GPU"),
    "release": ("release," + HEAD + "19.02," + GOOD, "line 2: unknown release '19.02'"),
    "column": ("m,n,k,dtyp\n", "line 1: unknown column 'dtyp'. Did you mean dtype?"),
    "limit": (HEAD + GOOD * 9000 + WRAPS + GOOD, "line 9002: m * n * b must be under 2^32"),
    "later-column-first": (HEAD + "g76,f32,1,2,x\ng76,f32,x,2,3\n", "line 2: k must"),
    "later-group-first": (HEAD + GOOD + WRAPS + WRAPS.replace("77", "76"), "line 3: m * n"),
    "limit-before-cell": (HEAD + WRAPS + "g76,f32,x,2,3\n", "line 2: m * n"),
    "limit-before-ragged": (HEAD + "\n" + WRAPS + "g76\n", "line 3: m * n"),
}


@pytest.mark.parametrize(("text", "message"), FAULTS.values(), ids=FAULTS)
def test_the_first_bad_line_is_named(text, message):
    result = batch("gemm", text)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith(f"Error: standard input, {message}")


def test_a_late_fault_leaves_the_output_file_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setattr(problems, "RUN", 1000)
    output = tmp_path / "out.csv"
    output.write_text("before")
    result = batch("gemm", HEAD + GOOD * 12_000 + WRAPS, "--output", output)
    assert "line 12002" in result.stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "before")]
