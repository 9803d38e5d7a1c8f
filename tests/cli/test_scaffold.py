"""A generated plugin, found by its entry point as an installed one is."""

import os
import re
import tomllib
from pathlib import Path

import pytest

from command import run
from doc_pages import BLOCK, ROOT, run_console
from plugin_files import write_entry_point
from processes import python

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("own_folder")]

SAME_ANSWERS = """
from kernelpick import Selector
from kernelpick.questions.kinds import KINDS
from kernelpick.sweep import generate
new, old = Selector("acme-x1"), Selector("{like}")
for kind in (kind for kind in KINDS.values() if old.target.takes(kind)):
    problems = generate(kind, [], count=200)
    ours, theirs = problems.decide(new), problems.decide(old)
    assert all((ours[name] == theirs[name]).all() for name in theirs), kind
"""


def new_plugin(name="acme", target="acme-x1", like="mali-g76"):
    return run("new-plugin", "--target", target, "--like", like, "--", name)


def install(folder, monkeypatch):
    """Put a folder on child processes' path, with the metadata that pip would make of it."""
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    (entry,) = project["entry-points"]["kernelpick"].items()
    write_entry_point("site", project["name"], *entry)
    path = os.pathsep.join(str(each.resolve()) for each in (Path("site"), folder))
    monkeypatch.setenv("PYTHONPATH", path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.mark.parametrize(
    ("name", "like", "question"),
    [
        ("acme", "mali-g76", "gemm --m 8 --n 64 --k 64"),
        ("Big_Core", "graviton3", "ukernel --op add"),
    ],
)
def test_it_works_as_written_and_with_its_examples(name, like, question, monkeypatch):
    assert new_plugin(name, like=like).exit_code == 0
    install(Path(name), monkeypatch)
    monkeypatch.chdir(name)
    python("-m", "ruff", "check")
    python("-m", "ruff", "format", "--check")
    assert "4 passed" in python("-m", "pytest", "-q")
    python("-c", SAME_ANSWERS.format(like=like))

    (rules,) = Path().glob("*/rules.py")
    rules.write_text(re.sub(r"(?m)^    # ", "    ", rules.read_text()))
    entry = name.lower().replace("_", "-")
    assert f"Checked {entry}: no findings" in python(
        "-m", "kernelpick", "check", f"kernelpick-{name}"
    )
    decision = python("-m", "kernelpick", "select", *question.split(), "-t", "acme-x1")
    assert f"of plugin {entry}" in decision


def test_the_tutorial_runs_as_shown(monkeypatch):
    page = (ROOT / "docs/add-a-target.md").read_text(encoding="utf-8")
    for mark, name, _, text in BLOCK.findall(page):
        if mark == "file":
            Path(name).write_text(text, encoding="utf-8")
        elif text.startswith("$ python -m pip install"):
            install(Path("acme"), monkeypatch)
        else:
            run_console(text)


@pytest.mark.parametrize("given", ["acme", "acme/kernelpick_acme/__init__.py"])
def test_check_says_to_install_it_first(given):
    new_plugin()
    result = run("check", given)
    assert result.exit_code == 2
    assert "Install" in result.stderr


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"name": "class"}, "Python keyword"),
        ({"name": "Bifrost"}, "part of kernelpick"),
        ({"name": "cpu_neon_sve"}, "part of kernelpick"),
        ({"name": "kernelpick-valhall"}, "part of kernelpick"),
        ({"name": "default"}, "part of kernelpick"),
        ({"name": "../acme"}, "starts with a letter"),
        ({"name": "acme\n"}, "starts with a letter"),
        ({"name": "-acme"}, "starts with a letter"),
        ({"name": "a" * 41}, "at most 40"),
        ({"target": 'x"); print("'}, "letters, digits"),
        ({"target": "{{ 1 + 1 }}"}, "letters, digits"),
        ({"target": "G76"}, "exists already"),
        ({"target": "graviton3"}, "exists already"),
        ({"target": "rk3588"}, "exists already"),
        ({"like": "mali-g67"}, "unknown target 'mali-g67'"),
        ({"like": "mail-g76"}, "Did you mean mali-g76"),
    ],
)
def test_a_bad_name_writes_nothing(given, message):
    result = new_plugin(**given)
    assert result.exit_code == 2
    assert message in result.stderr
    assert os.listdir() == []


@pytest.mark.parametrize("make", [Path.mkdir, Path.touch, lambda path: path.symlink_to("nowhere")])
def test_nothing_is_overwritten(make):
    make(Path("acme"))
    before = os.lstat("acme")
    assert "exists already" in new_plugin().stderr
    assert (os.listdir(), os.lstat("acme").st_mtime_ns) == (["acme"], before.st_mtime_ns)


def test_a_failed_write_leaves_nothing(monkeypatch):
    write_text = Path.write_text

    def full_disk(path, *args, **options):
        if path.name == "rules.py":
            raise OSError(28, "No space left on device")
        return write_text(path, *args, **options)

    monkeypatch.setattr(Path, "write_text", full_disk)
    result = new_plugin()
    assert (result.exit_code, os.listdir()) == (2, [])
    assert "cannot write acme: No space left" in result.stderr
