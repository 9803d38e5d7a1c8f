"""A measured run beside a plan's rows."""

import csv
import io

import pytest

from command import run

ODD = "=<b id=x>\u202e"
HEAD = "name,op,m,n,k\n"
WRAPPER = "CpuGemmAssemblyWrapperKernel"


@pytest.fixture
def planned(tmp_path, no_maps):
    """Plans equal layers, each of which ran the kernel that is given under its name."""

    def plan(kernels, *options):
        profile = tmp_path / f"{ODD}.txt"
        lines = (
            f"SchedulerTimer/{name}/{WRAPPER}/{kernel} #{number}:    AVG=0.2500 ms\n"
            for number, (name, kernel) in enumerate(kernels.items())
        )
        profile.write_text("".join(lines), encoding="utf-8")
        layers = HEAD + "".join(f"{name},fc,1,1000,96\n" for name in kernels)
        result = run("plan", "-", "-t", "cortex-a73", "--profile", profile, *options, stdin=layers)
        assert result.exit_code == 0, result.stderr
        return result

    return plan


def test_equal_layers_share_a_row_only_if_they_ran_alike(planned):
    predicted, other = "a64_hybrid_fp32_mla_4x24", "a64_sgemm_8x12"
    text = planned({"a": predicted, "b": other, "c": predicted, "d": predicted}).stdout
    rows = [line.split() for line in text.splitlines() if " fc 1x1000x96 " in line]
    assert [[*row[:2], *row[-4:]] for row in rows] == [
        ["a", "3", "0.750", "75.0%", "[1]", "yes"],
        ["b", "1", "0.250", "25.0%", "[2]", "MISMATCH"],
    ]
    assert f"[2]  {other}" in text


@pytest.mark.parametrize("form", ["table", "csv", "html"])
def test_the_names_in_a_profile_stay_text(planned, form):
    result = planned({ODD: "a64_sgemm_8x12"}, "--format", form)
    assert "b id=x" in result.stdout
    assert "\u202e" not in result.stdout + result.stderr
    if form == "html":
        assert "<b id" not in result.stdout
    if form == "csv":
        cells = (cell for row in csv.reader(io.StringIO(result.stdout)) for cell in row)
        assert not any(cell.startswith("=") for cell in cells)
