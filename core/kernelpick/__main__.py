"""``python -m kernelpick``."""

from kernelpick_start import start

start()
