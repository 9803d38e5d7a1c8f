"""Plugins that exist only in memory."""

import inspect
from types import ModuleType

from kernelpick import hookimpl


def plugin(name="mine", **members):
    """A member is a setting such as ``OVERRIDES``, a hook's function, or what a hook returns."""
    module = ModuleType(name)
    for member, value in members.items():
        setattr(module, member, value if member.isupper() else _hook(value))
    return module


def _hook(value):
    return hookimpl(value if inspect.isfunction(value) else lambda: value)
