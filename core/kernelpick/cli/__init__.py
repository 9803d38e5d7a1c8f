"""The command line. Each command is a module with a ``command``, imported when it is used."""

import contextlib
import importlib
import io
import os
import sys
from typing import Any

import click

import kernelpick
from kernelpick.cli.groups import StrictGroup
from kernelpick.cli.output import say
from kernelpick.cli.progress import progress_shown
from kernelpick.errors import KernelpickError
from kernelpick.files.signals import end_on_signals
from kernelpick.files.writing import stdout_reserved

COMMANDS = (
    *("plan", "select", "batch", "diff", "history", "map", "rules"),
    *("new-plugin", "check", "worksheet", "fit", "export", "targets", "plugins", "detect"),
)
BAD_INPUT = 2


class _Commands(StrictGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"{__name__}.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # What we write is UTF-8 whatever the locale, as is what we read.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        wants_help = not set(ctx.args).isdisjoint(ctx.help_option_names)
        try:
            with contextlib.nullcontext() if wants_help else stdout_reserved(), progress_shown():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except KernelpickError as error:
            message = str(error)
        except OSError as error:
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        for line in f"Error: {message}".split("\n"):
            say(line)
        ctx.exit(BAD_INPUT)


@click.group(
    "kernelpick",
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(kernelpick.__version__, prog_name="kernelpick")
def main() -> None:
    """Pick the kernel that the Arm Compute Library (ACL) would run, and say why.

    Start with: kernelpick plan resnet50 --target mali-g76

    Exit status 0 is success, 1 is differences, findings or --fail-on, and 2 is bad input.
    """


def run() -> None:
    """``main``, as a whole process: with its signals, its streams and its exit status."""
    end_on_signals()
    if sys.stderr is None:
        # Else messages would go to stdout, or to whichever file took the free descriptor.
        _discard(2)
        sys.stderr = os.fdopen(2, "w", errors="backslashreplace")
    # numpy would start a thread for each core, and they spin. Nothing here has work for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        main()
    except OSError as error:
        say(f"Error: {error.strerror}")  # Click could not write its help, or its own error.
        sys.exit(BAD_INPUT)
    finally:
        # What could not be written has been reported. Python would try again, and exit with 120.
        for stream in filter(None, (sys.stdout, sys.stderr)):
            try:
                stream.flush()
            except OSError:
                _discard(stream.fileno())


def _discard(descriptor: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
