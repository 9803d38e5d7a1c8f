"""Selectors that tests share, since each compiles its tables afresh."""

import functools

from kernelpick import Selector


@functools.cache
def stock(target, release=None, via=None):
    """A test that installs or disables a plugin must make a ``Selector`` of its own."""
    return Selector(target, release, via=via)
