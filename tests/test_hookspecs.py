"""The hookspecs' docstrings are the reference, so their examples must work."""

import inspect
import textwrap
import types

import pytest

import kernelpick
from kernelpick import Selector, hookspecs
from kernelpick.questions.kinds import KINDS
from problems import random_problems


def example(hook):
    module = types.ModuleType("example")
    vars(module).update({name: getattr(kernelpick, name) for name in kernelpick.__all__})
    code = inspect.getdoc(getattr(hookspecs, hook)).split("Example::")[1]
    exec(textwrap.dedent(code), vars(module))
    return module


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_each_example_answers_through_the_method_of_its_name(kind):
    selector = Selector("cpu+neon" if kind.device == "cpu" else "g76", plugins=[example(kind.hook)])
    problems = random_problems(kind.name, 400)
    assert "example" in {getattr(selector, kind.hook)(problem).plugin for problem in problems}


def test_the_example_target():
    target = Selector("acme-x1", plugins=[example("register_targets")]).target
    assert (target.architecture, target.images) == ("bifrost", False)


def test_the_example_framework():
    selector = Selector("graviton3", via="acme", plugins=[example("register_frameworks")])
    assert (selector.via, selector.release) == ("acme-1.2", "52.6.0")
