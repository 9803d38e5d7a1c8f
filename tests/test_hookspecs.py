"""The hookspecs' docstrings are the reference, so their examples must work."""

import inspect
import re
import textwrap
import types
from pathlib import Path

import pytest

import kernelpick
from command import run
from kernelpick import Selector, hookspecs
from kernelpick.cli import COMMANDS
from kernelpick.questions.kinds import KINDS
from kernelpick.registry import HOOKS
from problems import random_problems

DOCS = Path(__file__).parent.parent / "docs"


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


def test_the_docs_list_every_hook_and_public_name():
    page = (DOCS / "reference-python.md").read_text()
    assert [name for name in (*HOOKS, *kernelpick.__all__) if f"`{name}`" not in page] == []


def test_the_readme_shows_the_five_hooks_that_come_first():
    specified = [name for name in vars(hookspecs) if name in HOOKS]
    readme = (DOCS.parent / "README.md").read_text()
    assert re.findall(r"^\| `(\w+)` \|", readme, re.M) == specified[:5]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_a_place_in_the_docs(command):
    assert f"kernelpick {command}" in run(command, "--help").stdout
    assert f"`{command}" in (DOCS / "reference-commands.md").read_text()


def test_the_example_framework():
    selector = Selector("graviton3", via="acme", plugins=[example("register_frameworks")])
    assert (selector.via, selector.release) == ("acme-1.2", "52.6.0")
