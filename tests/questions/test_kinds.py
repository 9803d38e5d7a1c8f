"""What a kind says of itself, and the recipe for adding one."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import kernelpick
from kernelpick import UNKNOWN, UNSUPPORTED, LayerKernel
from kernelpick.questions.kinds import KINDS, Answers
from processes import python

PROBLEM_AND_ROW = """
from kernelpick.questions.fields import Size

@attrs.frozen(slots=False)
class Sort(Problem):
    length: Size

_ALL = (
    Kind("sort", "select_sort_kernel", "gpu", Sort, {"kernel": Name()}),
"""
HOOKSPEC = """
@hookspec(firstresult=True)
def select_sort_kernel(target, release, problem):
    "Choose a sort."
"""
DEFAULT_TABLE = """
@hookimpl
def select_sort_kernel():
    from kernelpick.rules import Rules, field, otherwise, rule, use

    return Rules(rule("short", field("length") < 64, use("bitonic")), otherwise(use("radix")))
"""


@pytest.mark.slow
def test_a_kind_added_by_the_recipe_can_be_selected(tmp_path):
    core = shutil.copytree(Path(kernelpick.__file__).parent, tmp_path / "kernelpick")
    kinds = core / "questions/kinds.py"
    kinds.write_text(kinds.read_text().replace("_ALL = (\n", PROBLEM_AND_ROW))
    for name, addition in (("hookspecs.py", HOOKSPEC), ("default/__init__.py", DEFAULT_TABLE)):
        (core / name).write_text((core / name).read_text() + addition)

    def select(*args):
        return python("-m", "kernelpick", "select", *args, env={"PYTHONPATH": str(tmp_path)})

    assert "sort" in select("--help").split()
    assert "--length N" in select("sort", "--help")
    assert select("sort", "-t", "g76", "--length", "8").startswith("sort: bitonic\n")


BUILT = LayerKernel("gemm", "gemm_mm_native", 4, 4, 4)
PAIRS = {
    "equal": ("layer", BUILT, BUILT, False),
    "blocks": ("layer", BUILT, LayerKernel("gemm", "gemm_mm_native", 4, 8, 4), True),
    "refused": ("layer", BUILT, UNSUPPORTED, True),
    "both-refused": ("layer", UNSUPPORTED, UNSUPPORTED, False),
    "unknown": ("layer", BUILT, UNKNOWN, False),
    "kernel-unknown": ("layer", BUILT, LayerKernel("gemm", "unknown"), False),
    "method-known": ("layer", BUILT, LayerKernel("direct", "unknown"), True),
    "may-be-refused-too": ("layer", UNSUPPORTED, LayerKernel("gemm", "unknown"), False),
    "names": ("gemm", "native", "reshaped", True),
    "equal-names": ("gemm", "native", "native", False),
    "unknown-and-refused": ("gemm", UNKNOWN, UNSUPPORTED, False),
}


@pytest.mark.parametrize(("name", "old", "new", "differ"), PAIRS.values(), ids=PAIRS)
def test_only_what_is_known_can_differ(name, old, new, differ):
    kind = KINDS[name]
    old, new = kind.comparable(old), kind.comparable(new)
    assert kind.differ(old, new) is kind.differ(new, old) is differ

    def twice(one):
        return Answers(np.array([one.status] * 2), lambda name: np.array([one.column(name)] * 2))

    assert kind.differ(twice(old), twice(new)).tolist() == [differ, differ]
