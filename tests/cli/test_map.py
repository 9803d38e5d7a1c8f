"""``kernelpick map``."""

import sys
from xml.etree import ElementTree

import matplotlib.colors
import matplotlib.image
import pytest

from command import run
from plugin_files import hook, write_plugin

SMALL = ("--x-range", "1:64", "--y-range", "1:64")


@pytest.fixture(autouse=True)
def _files(own_folder):
    corner = "'native' if problem.m < 8 and problem.n < 8 else None"
    write_plugin("trial.py", hook("select_gemm_kernel(problem)", corner))


def drawn(*args):
    """The text in the picture, and on stderr."""
    result = run("map", *args, "--output", "map.svg")
    assert (result.exit_code, result.stdout) == (0, ""), result.stderr
    texts = ElementTree.parse("map.svg").iter("{http://www.w3.org/2000/svg}text")
    return " ".join(text.text for text in texts), result.stderr


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ("--target g76", ["GEMM kernel type: mali-g76, ACL 52.6.0", "k=512", "reshaped_only_rhs"]),
        ("-t graviton3 --threads 8", ["threads=8", "sve_hybrid_fp32_mla_6x4VL"]),
        ("conv -t g76 --x kernel --y side", ["kernel_h = kernel_w", "not a valid problem"]),
        ("-t g76 gemm --by rule", ["bifrost: one-row"]),
        ("gemm -t g76 --model resnet50 --dtype f16", ["dtype=f16", "its own answer"]),
        ("gemm -t g76 --model bert-base --x-range 2:256", ["not drawn: 1 of the shapes"]),
        ("matmul -t g76 --model resnet50 --fast-math", ["No layer of resnet50"]),
        ("gemm -t g76 --dtype f16 --from 20.08 --to 20.11", ["reshaped → reshaped_only_rhs"]),
        ("gemm --from g76 --to g715", ["mali-g76 → mali-g715", "→ reshaped_only_rhs_mmul"]),
        ("gemm -t g76 --plugin trial.py --diff", ["stock rules → with trial", "→ native"]),
    ],
)
def test_the_picture_says_what_it_shows(args, expected):
    text, _ = drawn(*args.split())
    assert [words for words in expected if words not in text] == []


def test_no_difference_is_said_in_the_picture_and_on_stderr():
    for said in drawn("gemm", "-t", "g76", "--from", "52.2.0", *SMALL):
        assert "No difference in this slice" in said


def test_a_fallback_is_said_and_cannot_be_compared(monkeypatch):
    monkeypatch.setenv("KERNELPICK_DISABLE", "bifrost")
    for said in drawn("gemm", "-t", "g76", *SMALL):
        assert "kernelpick-bifrost" in said
    result = run("map", "gemm", "--from", "g77", "--to", "g76", "-o", "map.png")
    assert result.exit_code == 2
    assert "a fallback is refused" in result.stderr


def test_a_name_stays_text(tmp_path):
    name = "$\\bad{$ <b>&層\x1b"
    (tmp_path / f"{name}.csv").write_text("op,m,n,k\nfc,8,8,8\n")
    text, said = drawn("gemm", "-t", "g76", "--model", f"{name}.csv", *SMALL)
    assert "$\\bad{$ <b>&層\\x1b" in text
    assert said == ""


@pytest.mark.parametrize(
    "args", ["gemm-config -t g76 --by h0", "layer --from graviton2 --to graviton3 --dtype qasymm8"]
)
def test_a_long_legend_stays_inside_the_picture(args):
    assert run("map", *args.split(), *SMALL, "-o", "map.png").exit_code == 0
    pixels = matplotlib.image.imread("map.png")
    assert pixels[:, -8:].min() == pixels[-8:].min() == 1


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("gemm -t g76 -o map.jpg", "must end in .png or .svg"),
        ("gemm -t g76 -o nowhere/map.png", "cannot write"),
        ("gemm -t g76 --x dtype", "'dtype' cannot be an axis of gemm"),
        ("gemm -t g76 --x m --y m", "m cannot be on both axes"),
        ("gemm -t g76 --x m --m 4", "m is an axis"),
        ("gemm -t g76 --m 1 --n 1 --k 1", "leave two free"),
        ("gemm -t g76 --k 0", "k must be a whole number"),
        ("gemm -t g76 --x-range 64", "LOW:HIGH"),
        ("gemm -t g76 --x-range 0:64", "from 1 to"),
        ("gemm -t g76 --x-range 64:8", "must rise"),
        ("gemm -t g76 --by colour", "cannot be coloured by"),
        ("gemm -t g76 --threads 4", "gemm has no input 'threads'"),
        ("gemm -t g76 --dim a=1", "--dim needs --model"),
        ("gemm -t g76 --diff", "nothing to compare"),
        ("gemm -t g76 --from 19.02", "unknown release"),
        ("gemm -t g76 --from g77 --to g78", "--target cannot apply"),
        ("gemm -t graviton3", "is a question for a GPU"),
        ("ukernel -t graviton3", "no sizes to map"),
        ("conv -t g76 --kernel 9 --x-range 1:8", "no problem on this map is valid: the kernel"),
    ],
)
def test_bad_input_is_refused_and_leaves_the_old_file(args, message, tmp_path):
    (tmp_path / "map.png").write_text("old")
    kind, *rest = args.split()
    output = [] if "-o" in rest else ["-o", "map.png"]
    result = run("map", kind, *output, *rest)
    assert result.exit_code == 2
    assert message in result.stderr
    assert (tmp_path / "map.png").read_text() == "old"


def test_without_matplotlib_the_message_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    result = run("map", "-t", "g76", *SMALL, "-o", "map.png")
    assert result.exit_code == 2
    assert "need matplotlib" in result.stderr
    assert not (tmp_path / "map.png").exists()
