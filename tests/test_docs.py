"""The docs: their examples, their links, and what they must list.

Each page runs from top to bottom in an empty folder.

- A ``console`` block holds ``$ command`` lines and their output, stderr included. ``...`` stands
  for any text. A command must succeed unless ``$ echo $?`` follows it.
- A ``python`` block is run, after the page's earlier ones. A ``pycon`` block is a doctest.
- ``<!-- file: NAME -->`` above a block saves it under that name instead.
- ``<!-- not run: REASON -->`` above a block skips it, and names the test that covers it.
"""

import doctest
import re
import tomllib
from pathlib import Path

import pytest

import kernelpick
from command import run
from doc_pages import BLOCK, ROOT, run_console
from kernelpick import hookspecs
from kernelpick.check import Check
from kernelpick.cli import COMMANDS
from kernelpick.registry import HOOKS

PATTERNS = ("*.md", "docs/*.md", "plugins/*/README.md", "tests/recorded/README.md")
PAGES = [page for pattern in PATTERNS for page in sorted(ROOT.glob(pattern))]
WITH_EXAMPLES = [page for page in PAGES if BLOCK.search(page.read_text(encoding="utf-8"))]


def page_id(page):
    return str(page.relative_to(ROOT))


@pytest.mark.slow
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=page_id)
def test_examples_run_as_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for mark, name, language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if mark == "file":
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
        elif mark:
            continue
        elif language == "console":
            run_console(text)
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, page.name, page.name, 0)
            result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(
                test, clear_globs=False
            )
            assert not result.failed
            names.update(test.globs)


def links_in(text):
    """The file and the heading of each link within the project. Either may be empty."""
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text)


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links_lead_somewhere(page):
    for file, anchor in links_in(page.read_text(encoding="utf-8")):
        linked = page.parent / file if file else page
        assert linked.exists(), file
        assert not anchor or anchor in anchors_in(linked), f"{file}#{anchor}"


def test_the_readme_ends_with_every_page():
    table = (ROOT / "README.md").read_text(encoding="utf-8").rpartition("\n## ")[2]
    assert {ROOT / file for file, _ in links_in(table)} == set(ROOT.glob("docs/*.md"))


def test_the_layout_has_the_import_layers_in_order():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    contracts = project["tool"]["importlinter"]["contracts"]
    (layers,) = (contract["layers"] for contract in contracts if contract["type"] == "layers")
    page = (ROOT / "docs/contributing.md").read_text(encoding="utf-8")
    section = page.partition("## Layout")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| (`.*?) \|", section, re.M)
    assert [re.findall(r"\w+", row) for row in rows] == [
        re.findall(r"\w+", layer) for layer in layers
    ]


def test_the_docs_list_every_hook_and_public_name():
    page = (ROOT / "docs/reference-python.md").read_text()
    assert [name for name in (*HOOKS, *kernelpick.__all__) if f"`{name}`" not in page] == []


def test_the_readme_shows_the_five_hooks_that_come_first():
    specified = [name for name in vars(hookspecs) if name in HOOKS]
    readme = (ROOT / "README.md").read_text()
    assert re.findall(r"^\| `(\w+)` \|", readme, re.M) == specified[:5]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_a_place_in_the_docs(command):
    assert f"kernelpick {command}" in run(command, "--help").stdout
    assert f"`{command}" in (ROOT / "docs/reference-commands.md").read_text()


@pytest.mark.parametrize("check", Check)
def test_the_docs_describe_every_check(check):
    assert f"| `{check}` |" in (ROOT / "docs/add-a-target.md").read_text()
