"""The target and the release that a table of layers names in its cells."""

from pathlib import Path

import pytest

from command import csv_rows, run
from kernelpick.testing import assert_plan_pinned

pytestmark = pytest.mark.usefixtures("own_folder")


def named(*cells):
    lines = (f"{each},fc{number},fc,784,128,1152\n" for number, each in enumerate(cells))
    Path("net.csv").write_text("".join(["target,release,name,op,m,n,k\n", *lines]))
    return "net.csv"


def test_a_plan_takes_the_target_and_release_of_its_file():
    args = "plan", named("G71,20.05", "mali-g71,v20.05"), "--threads", 2
    found = csv_rows(*args, env={"KERNELPICK_TARGET": "g77"})
    assert {(row["target"], row["release"]) for row in found} == {("mali-g71", "20.05")}
    assert run(*args, "-t", "g71,g76", "--release", "20.05").stderr == ""


@pytest.mark.parametrize(
    "command",
    [
        "plan net.csv -t g76 --release 25.04",
        "diff net.csv --from pin.json --release 25.04",
        pytest.param("map -t g76 --release 25.04 --model net.csv -o m.svg", marks=pytest.mark.slow),
        pytest.param("map -t g76 --from 25.04 --model net.csv -o m.svg", marks=pytest.mark.slow),
    ],
)
def test_cells_that_options_overrule_are_named(command):
    named("g76,", "g71,20.05")
    run("plan", "net.csv", "-t", "g76", "--release", "25.04", "-o", "pin.json")
    result = run(*command.split())
    assert "net.csv, line 3: the target mali-g71 is not used" in result.stderr
    assert "net.csv, line 3: the release 20.05 is not used" in result.stderr
    assert result.exit_code == 0


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("g71,", "g76,"), "line 3: the target is mali-g76, but a row above has mali-g71"),
        (("g71,20.05", "g71,20.08"), "line 3: the release is 20.08"),
        (("g71,", "g99,"), "line 3: unknown target"),
    ],
)
def test_cells_that_cannot_serve_a_plan(cells, message):
    result = run("plan", named(*cells))
    assert message in result.stderr
    assert (result.exit_code, result.stdout) == (2, "")


def test_other_readers_of_the_cells(update_pin):
    file = named("g71,20.05")
    assert "layer on mali-g71" in run("history", file, "--node", "fc0").stdout
    assert "release is not used" in run("diff", file, "--from", "25.04").stderr
    update_pin(file, "pin.json")
    assert_plan_pinned(file, "pin.json")
    assert "from pin.json (20.05) to 20.05" in run("diff", file, "--from", "pin.json").stdout
    with pytest.warns(UserWarning, match="the target mali-g72 is not used"):
        assert_plan_pinned(named("g72,20.05"), "pin.json")
