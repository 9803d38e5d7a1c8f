"""A pytest plugin, so that the plugins' tests too are free of the developer's settings."""

import gc

import pytest

# As the program does: tables are many small objects, and collecting among them often is slow.
gc.set_threshold(100_000)


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    for name in ("KERNELPICK_TARGET", "KERNELPICK_DISABLE", "KERNELPICK_UPDATE_PINS"):
        monkeypatch.delenv(name, raising=False)
