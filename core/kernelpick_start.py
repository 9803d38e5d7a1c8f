"""Where the ``kernelpick`` program starts. It lies outside the package, to run before that loads.

Classes and tables are many small objects that live to the end. Collecting garbage among them as
often as Python does would add a tenth to a quick command's time.
"""

import atexit
import gc


def start() -> None:
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)

    from kernelpick.cli import run

    run()
