"""What a shell expects of any command: signals, closed streams, output files and options."""

import gzip
import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import click
import pytest

from command import run
from kernelpick.cli import main
from plugin_files import hook, write_plugin

LAYERS = "name,op,m,n,k\nwide,fc,784,128,1152\n"
GEMM = "gemm -t g76 --m 8 --n 8 --k 8"
PROGRAM = f"{sys.executable} -m kernelpick"
# It signals its own process while the output is half written, and swallows what it can.
SIGNALLING = """
import os, sys, time
from kernelpick import hookimpl

@hookimpl
def select_gemm_kernel(problem):
    while os.isatty(2) and not hasattr(sys.stderr, "rich_proxied_file"):
        time.sleep(0.05)  # The progress bar is still to come.
    try:
        os.kill(os.getpid(), int(os.environ["SIGNAL"]))
        time.sleep(0.1)
    except BaseException:
        pass
"""


@pytest.fixture(autouse=True)
def _files(own_folder):
    Path("net.csv").write_text(LAYERS)
    Path("rows.csv").write_text("m,n,k\n8,8,8\n")


def shell(line, **keywords):
    line = line.replace("kernelpick", PROGRAM)
    return subprocess.run(["bash", "-c", line], capture_output=True, text=True, **keywords)


def signalled(number, disposition=signal.SIG_DFL, stderr=subprocess.PIPE):
    Path("stop.py").write_text(SIGNALLING)
    Path("out.csv").write_text("as before")
    return subprocess.run(
        f"{PROGRAM} batch gemm rows.csv -t g76 --plugin stop.py -o out.csv".split(),
        env=os.environ | {"SIGNAL": str(int(number)), "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(number, disposition),
        stderr=stderr,
        timeout=120,
    )


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_command_and_leaves_nothing(number):
    done = signalled(number)
    assert (done.returncode, done.stderr) == (-number, b"")
    assert Path("out.csv").read_text() == "as before"
    assert sorted(os.listdir()) == ["net.csv", "out.csv", "rows.csv", "stop.py"]


@pytest.mark.slow
def test_a_signal_that_the_caller_ignores_stays_ignored():
    assert signalled(signal.SIGHUP, signal.SIG_IGN).returncode == 0
    assert Path("out.csv").read_text().startswith("m,n,k,kernel")


@pytest.mark.slow
def test_a_signal_gives_the_terminal_its_cursor_back():
    screen, terminal = pty.openpty()
    assert signalled(signal.SIGINT, stderr=terminal).returncode == -signal.SIGINT
    os.close(terminal)
    shown = os.read(screen, 2**16)
    os.close(screen)
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l")


@pytest.mark.slow
@pytest.mark.parametrize(
    "args", ["diff net.csv -t g76,g77", "batch gemm rows.csv -t g76", "targets", "--help"]
)
def test_a_closed_pipe_is_sigpipe(args):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(f"{PROGRAM} {args}".split(), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


@pytest.mark.slow
@pytest.mark.parametrize("closed", ["2>&-", "2>&- <&-", "2>/dev/full"])
def test_a_stderr_that_takes_nothing_changes_nothing(closed):
    warns = "batch gemm rows.csv --device Adreno"
    expected = run(*warns.split())
    assert expected.stderr
    done = shell(f"kernelpick {warns} {closed}")
    assert (done.returncode, done.stdout) == (0, expected.stdout)
    for bad in ("plan gone.csv -t g76", "plan --no-such-option"):
        done = shell(f"kernelpick {bad} {closed}")
        assert (done.returncode, done.stdout) == (2, "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("plan - -t g76 <&-", "cannot read standard input: it is closed"),
        ("plan net.csv -t g76 >&-", "cannot write to standard output: it is closed"),
        ("diff net.csv -t g76,g77 >/dev/full", "No space left"),
        ("plan - -t g76 -o net.csv < net.csv", "is also an input (standard input)"),
        ("diff - -t g76,g77 -o ./net.csv < net.csv", "is also an input"),
        ("plan net.csv -t g76 >> net.csv", "standard output is also an input"),
        ("batch gemm /dev/stdin -t g76 -o rows.csv < rows.csv", "is also an input"),
    ],
)
def test_streams_that_cannot_serve(line, message):
    done = shell(f"kernelpick {line}")
    assert message in done.stderr
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert Path("net.csv").read_text() == LAYERS


@pytest.mark.slow
def test_streams_that_are_not_needed_may_be_closed():
    assert shell("kernelpick plan net.csv -t g76 -o out.csv <&- >&- 2>&-").returncode == 0
    assert Path("out.csv").read_text().startswith("node,op,")


@pytest.mark.slow
def test_dev_stdout_adds_to_a_log():
    shell("echo first > log; kernelpick plan net.csv -t g76 -o /dev/stdout >> log")
    assert Path("log").read_text().startswith("first\nnet on mali-g76")


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_by_any_name(link):
    link("net.csv", "other.csv")
    assert run("plan", "net.csv", "-t", "g76", "-o", "other.csv").exit_code == 2
    assert Path("other.csv").read_text() == LAYERS


def test_a_module_that_a_plugin_imports_is_an_input():
    Path("limits.py").write_text("MOST = 4\n")
    write_plugin("trial.py", "import limits", hook("select_gemm_kernel(problem)", "None"))
    result = run("select", *GEMM.split(), "--plugin", "trial.py", "-o", "limits.py")
    assert (result.exit_code, Path("limits.py").read_text()) == (2, "MOST = 4\n")


@pytest.mark.parametrize(
    "args", ["plan net.csv -t g76", "batch gemm rows.csv -t g76", f"select {GEMM}"]
)
def test_a_read_only_file_is_kept(args):
    kept = Path("kept")
    kept.write_text("as before")
    kept.chmod(0o444)
    result = run(*args.split(), "-o", kept)
    assert (result.exit_code, result.stderr) == (2, "Error: cannot write kept: it is read-only\n")
    assert kept.read_text() == "as before"


@pytest.mark.parametrize(
    ("args", "name", "form"),
    [
        ("plan net.csv -t g76", "pin.json", "json"),
        ("plan net.csv -t g76", "PLAN.CSV", "csv"),
        ("plan net.csv -t g76", "plan.txt", "table"),
        pytest.param("plan net.csv -t g76", "plan.html", "html", marks=pytest.mark.slow),
        ("diff net.csv -t g76 --from 52.3.0", "diff.htm", "html"),
        ("diff net.csv -t g76,g77", "diff.json", "json"),
        (f"select {GEMM}", "answer.csv", "csv"),
        (f"history {GEMM}", "history.json", "json"),
    ],
)
def test_the_suffix_sets_the_format(args, name, form):
    run(*args.split(), "-o", name)
    assert Path(name).read_text() == run(*args.split(), "--format", form).stdout


@pytest.mark.parametrize("options", ["--format csv -o out.json", "-o out.json --format csv"])
def test_the_option_wins_over_the_suffix(options):
    assert run("plan", "net.csv", "-t", "g76", *options.split()).exit_code == 0
    assert Path("out.json").read_text().startswith("node,op,")


def test_a_packed_output_reads_back():
    run("plan", "net.csv", "-t", "g76", "-o", "pin.json.gz")
    assert json.loads(gzip.decompress(Path("pin.json.gz").read_bytes()))["model"] == "net"
    assert run("diff", "pin.json.gz").exit_code == 0


@pytest.mark.parametrize(
    "args", [f"select {GEMM} -o out.html", "batch gemm rows.csv -t g76 -o out.json",
             "export -t g76 -o out.json", "worksheet gemm resnet50 -t g76 -o out.json"]
)  # fmt: skip
def test_a_suffix_of_a_format_that_the_command_lacks(args):
    result = run(*args.split())
    assert "but this command writes only" in result.stderr
    assert (result.exit_code, list(Path().glob("out*"))) == (2, [])


def every_command():
    ctx = click.Context(main)
    for name in main.list_commands(ctx):
        command = main.get_command(ctx, name)
        if isinstance(command, click.Group):
            for form in command.list_commands(ctx)[:: len(command.list_commands(ctx)) - 1]:
                yield [name, form], command.get_command(ctx, form)
        else:
            yield [name], command


@pytest.mark.slow
def test_no_option_of_any_command_drops_a_value():
    tried = 0
    for words, command in every_command():
        for option in command.params:
            if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                result = run(*words, option.opts[0], "1", option.opts[-1], "0")
                assert f"{option.opts[0]} is given 2 times" in result.stderr, words
                assert result.exit_code == 2
                tried += 1
    assert tried > 100


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (f"select {GEMM} -t g77", "--target is given 2 times"),
        (f"select --target=g77 {GEMM}", "--target is given 2 times"),
        ("map -t g76 -tg77 -o map.png", "--target is given 2 times"),
        ("plan net.csv -t g76 --fast-math --no-fast-math", "--fast-math or --no-fast-math"),
    ],
)
def test_a_repeated_option(args, message):
    result = run(*args.split())
    assert message in result.stderr
    assert (result.exit_code, result.stdout) == (2, "")


def test_what_may_be_repeated():
    args = "plan net.csv -t g76 -t g77 --all --all --fast-math --fast-math"
    assert run(*args.split()).exit_code == 0
