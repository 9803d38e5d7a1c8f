"""The progress bar. It shows only on a terminal, once the user has had to wait, and then goes."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from kernelpick.files.signals import tidied
from kernelpick.progress import Stage, watched_by
from kernelpick.reports.wording import printable

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

# The bar waits until the command is so many seconds old, and a stage has had time to be seen.
_PATIENCE, _FLICKER = 0.5, 0.1


@contextlib.contextmanager
def progress_shown() -> Iterator[None]:
    """Show the stages of the work within, if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    bar = _Bar()
    with tidied(bar.wipe), watched_by(bar):
        try:
            yield
        finally:
            bar.hide()  # An error may have left a stage open.


@contextlib.contextmanager
def _quick_turns() -> Iterator[None]:
    """The work gets a turn at each file that an import reads. The usual turns add up to seconds."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(usual / 100)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


class _Bar:
    """One line for all the open stages. A timer starts it, so that quick work loads nothing."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _PATIENCE
        self._stages: list[Stage] = []
        self._timer: threading.Timer | None = None
        self._live: Live | None = None

    def begin(self, stage: Stage) -> None:
        self._stages = [*self._stages, stage]
        if self._timer is None:
            wait = max(self._due - time.monotonic(), _FLICKER)
            self._timer = threading.Timer(wait, self._show)
            self._timer.start()

    def end(self, stage: Stage) -> None:
        self._stages = [each for each in self._stages if each is not stage]
        if not self._stages:
            self.hide()

    def hide(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer.join()
        if self._live:
            self._live.stop()
        self._timer = self._live = None

    def wipe(self) -> None:
        """Clear the line and show the cursor. A signal may come while rich holds its locks."""
        if self._live:
            os.write(2, b"\r\x1b[2K\x1b[?25h")

    def _show(self) -> None:
        with _quick_turns():
            from rich.console import Console
            from rich.live import Live

            console = Console(stderr=True)
            self._live = Live(console=console, get_renderable=self._line, transient=True)
            self._live.start(refresh=True)

    def _line(self) -> "RenderableType":
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        stages = self._stages
        share = next((each.share for each in stages if each.share is not None), None)
        words = ": ".join(printable(each.description) for each in stages)
        line = Table.grid(padding=(0, 1))
        line.add_row(
            ProgressBar(total=1, completed=share or 0, width=20, pulse=not share),
            Text(words, no_wrap=True, overflow="ellipsis"),
        )
        return line
