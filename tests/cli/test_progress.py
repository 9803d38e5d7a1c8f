"""Long work shows its progress on a terminal, and nowhere else."""

import contextlib
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from command import run
from kernelpick.progress import each_of, watched_by
from plugin_files import hook, write_plugin

PROGRAM = """
import kernelpick.cli, kernelpick.cli.progress
kernelpick.cli.progress._PATIENCE = {patience}
kernelpick.cli.run()
"""
FILES = {
    "in.csv": "m,n,k\n8,8,8\n",
    "times.csv": "m,n,k,kernel,time_us\n"
    + "".join(f"{m},8,8,native,{m}\n{m},8,8,reshaped,20\n" for m in range(2, 40, 4)),
}


class Listener:
    def __init__(self):
        self.heard, self.open = [], []

    def begin(self, stage):
        self.heard.append(stage.description)
        self.open.append(stage)

    def end(self, stage):
        self.open.remove(stage)


@pytest.fixture(autouse=True)
def _files(own_folder):
    for name, text in FILES.items():
        Path(name).write_text(text)
    write_plugin("few.py", hook("select_gemm_kernel()", "patch('g76-f32/deep', drop=True)"))


def test_a_stage_has_the_share_of_its_items_that_are_done():
    with watched_by(listener := Listener()):
        assert [listener.open[0].share for _ in each_of("abcd", "letters")] == [0, 0.25, 0.5, 0.75]
    assert listener.open == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "stage"),
    [
        ("plan bert-base -t g76 --want native", "searching for native"),
        ("plan in.csv -t g76 -o plan.html", "writing the report"),
        ("diff -t g76 --kind gemm --plugin few.py", "sweeping gemm on mali-g76"),
        ("check few.py -t g76", "select_gemm_kernel"),
        ("export few.py -t g76 --kind gemm --dtype f32 -o few.mlgo", "building trees"),
        ("fit gemm times.csv -t g76 --seeds 1 -o rules.json", "cross-validating"),
        ("rules gemm -t g76", "the rules of bifrost"),
        ("select gemm -t g76 --m 8 --n 8 --k 8 --want native", "searching for native"),
        ("worksheet gemm in.csv -t g76", "finding the answers that can run"),
        ("diff in.csv --from g76 --to g77", "reading in.csv"),
        ("fit gemm times.csv -t g76 --seeds 1 -o rules.json", "reading the timings"),
        ("batch gemm in.csv -t g76", "deciding"),
        ("history gemm -t g76 --m 8 --n 8 --k 8", "asking each release"),
    ],
)
def test_each_long_command_names_its_stages(command, stage):
    with watched_by(listener := Listener()):
        result = run(*command.split())
    assert result.exit_code in (0, 1), result.stderr
    assert stage in listener.heard
    assert listener.open == []
    assert stage not in result.stderr


def test_reading_a_saved_plan_is_a_stage():
    run("plan", "in.csv", "-t", "g76", "-o", "pin.json")
    with watched_by(listener := Listener()):
        assert run("diff", "pin.json").exit_code == 0
    assert "reading pin.json" in listener.heard


def on_a_terminal(patience, *args):
    """What a command writes to stdout, and what it shows on a terminal as stderr."""
    terminal, stderr = pty.openpty()
    command = [sys.executable, "-c", PROGRAM.format(patience=patience), *args]
    env = os.environ | {"TERM": "xterm"}
    with open("out", "w") as out, subprocess.Popen(command, stdout=out, stderr=stderr, env=env):
        os.close(stderr)
        shown = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error.
            while data := os.read(terminal, 4096):
                shown += data
        os.close(terminal)
    return Path("out").read_text(), shown.decode()


@pytest.mark.slow
def test_a_bar_shows_once_the_user_has_waited_and_then_goes():
    write_plugin("slow.py", "import time", hook("select_gemm_kernel(problem)", "time.sleep(1)"))
    args = "batch", "gemm", "in.csv", "-t", "g76", "--plugin", "slow.py"
    out, shown = on_a_terminal(0, *args)
    assert out.splitlines()[1].startswith("8,8,8,")
    assert "deciding" in shown
    assert "\x1b[2K" in shown.rpartition("deciding")[2]
    assert on_a_terminal(600, *args[:5])[1] == ""
