"""``kernelpick map``, and the pictures that it draws."""

import io
import sys
from pathlib import Path
from xml.etree import ElementTree

import matplotlib.colors
import matplotlib.image
import numpy as np
import pytest

from command import run
from kernelpick import Gemm, Selector
from kernelpick.maps import decision_map, make_slice
from kernelpick.reports.map_picture import map_picture
from kernelpick.reports.map_picture.styles import LIGHT, styles

SMALL = ("--x-range", "1:64", "--y-range", "1:64")
PLUGIN = """
from kernelpick import hookimpl
from kernelpick.questions.answers import GemmConfig

@hookimpl
def select_gemm_kernel(problem):
    return "native" if problem.m < 8 and problem.n < 8 else None

@hookimpl
def configure_reshaped(problem):
    return GemmConfig(problem.m, 4, 4)
"""


@pytest.fixture(autouse=True)
def _files(own_folder):
    Path("trial.py").write_text(PLUGIN)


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


def test_the_picture_does_not_depend_on_the_run_or_on_the_users_settings():
    found = decision_map(Selector("g76"), make_slice("conv", x_range="1:16", y_range="1:16"))
    first = map_picture(found, "svg")
    with matplotlib.rc_context({"text.usetex": True, "font.family": "serif"}):
        assert map_picture(found, "svg") == first


def test_a_region_is_drawn_where_it_is():
    where = make_slice("gemm", x_range="1:64", y_range="1:64")
    found = decision_map(Selector("g76", plugins=["trial.py"]), where)
    pixels = matplotlib.image.imread(io.BytesIO(map_picture(found, "png")))[:780, :, :3]
    native, rest = (
        np.argwhere(np.isclose(pixels, matplotlib.colors.to_rgb(style.colour)).all(axis=2))
        for style in styles(found, LIGHT).values()
    )
    # Sizes 1 to 7 take 52% of a log axis from 1 to 64, and start at the bottom left.
    assert np.ptp(native, axis=0) / np.ptp(rest, axis=0) == pytest.approx([0.52, 0.52], abs=0.01)
    assert native[:, 0].max() == rest[:, 0].max()
    assert native[:, 1].min() == rest[:, 1].min()


def test_answers_past_the_palette_still_look_different():
    where = make_slice("gemm-config", x_range="1:40", y_range="1:2")
    looks = set(styles(decision_map(Selector("g76", plugins=["trial.py"]), where), LIGHT).values())
    assert len({(s.colour, s.hatch) for s in looks}) == len(looks) == 29
    assert len({(s.colour, s.marker) for s in looks}) == 29
    assert "12 more" in {style.name for style in looks}


@pytest.mark.parametrize(
    "args", ["gemm-config -t g76 --by h0", "layer --from graviton2 --to graviton3 --dtype qasymm8"]
)
def test_a_long_legend_stays_inside_the_picture(args):
    assert run("map", *args.split(), *SMALL, "-o", "map.png").exit_code == 0
    pixels = matplotlib.image.imread("map.png")
    assert pixels[:, -8:].min() == pixels[-8:].min() == 1


def test_thousands_of_layers_make_a_small_picture():
    questions = {Gemm(m, n, 64): m * n for m in range(1, 65) for n in range(1, 65)}
    where = make_slice("gemm", x_range="1:64", y_range="1:64")
    picture = map_picture(decision_map(Selector("g76"), where, "answer", questions), "svg")
    assert b"Only the heaviest 200 of 4,096 points" in picture
    assert len(picture) < 500_000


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
