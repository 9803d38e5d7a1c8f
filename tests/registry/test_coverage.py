"""Which releases are known is up to the tables."""

import json
import os
import shutil
from pathlib import Path

import pytest

import kernelpick
from kernelpick import CpuGemm, Gemm, Matmul, NotKnownError, Selector, Target
from kernelpick.quantities import m
from kernelpick.questions.kinds import KINDS
from kernelpick.rules import Rules, otherwise, releases, rule, use
from plugin_objects import plugin
from processes import python

ANSWERS = """
import json, sys
from kernelpick import NotKnownError, Selector
from kernelpick.questions.kinds import KINDS
from problems import random_rows

found = {}
for target in ("g76", "g715", "t600", "graviton3"):
    for release in (None, *sys.argv[1:]):
        selector = Selector(target, release)
        for kind in filter(selector.target.takes, KINDS.values()):
            problems = map(kind.read_problem, random_rows(kind.name, 10))
            try:
                said = [repr(selector.trace(kind, problem).decision) for problem in problems]
            except NotKnownError:
                said = None
            found[f"{release} {target} {kind.name}"] = said
print(json.dumps(found))
"""


def answers(core, *named):
    path = os.pathsep.join([str(core), str(Path(__file__).parents[1] / "support")])
    return json.loads(python("-c", ANSWERS, *named, env={"PYTHONPATH": path}))


@pytest.mark.slow
def test_adding_a_release_changes_no_answer_and_claims_nothing(tmp_path):
    package = Path(kernelpick.__file__).parent
    timeline = shutil.copytree(package, tmp_path / "kernelpick") / "questions/releases.py"
    timeline.write_text(timeline.read_text().replace('\n"""\n_LISTED', ' 99.0.0\n"""\n_LISTED'))
    before, after = answers(package.parent, "52.3.0"), answers(tmp_path, "52.3.0", "99.0.0")
    assert all(before.values())
    assert {key: after[key] for key in before} == before
    assert {said for key, said in after.items() if key.startswith("99.0.0")} == {None}


@pytest.mark.parametrize("target", ["t600", "g76", "g77", "mali-5thgen", "cortex-a76"])
def test_every_stock_table_covers_the_default_release(target):
    selector = Selector(target)
    kinds = list(filter(selector.target.takes, KINDS.values()))
    assert all(map(selector.knows, kinds))
    assert min(selector.known_releases(kind)[-1] for kind in kinds) == selector.release


def test_a_table_that_states_no_releases_holds_where_acl_is_not_known():
    with pytest.raises(NotKnownError, match=r"ACL 23\.02\. It is known for 23\.11 to"):
        Selector("g76", "23.02").select_matmul_variant(Matmul(8, 8, 8))
    mine = plugin(select_matmul_variant=Rules(rule("small", m < 64, use("native_fp"))))
    selector = Selector("g76", "23.02", [mine])
    small, large = (selector.select_matmul_variant(Matmul(rows, 8, 8)) for rows in (8, 99))
    assert (small.answer, small.plugin) == ("native_fp", "mine")
    assert (large.answer, large.verified) == ("unknown", False)
    assert "not recorded for ACL 23.02" in large.reason


def test_a_plugin_may_have_rules_for_a_release_that_we_do_not_cover():
    mine = plugin(select_cpu_gemm_kernel=Rules(otherwise(use("my_gemm")), covers=["22.08"]))
    found = {
        release: Selector("graviton3", release, [mine]).select_cpu_gemm_kernel(CpuGemm(8, 8, 8))
        for release in ("22.08", "52.3.0")
    }
    assert [decision.plugin for decision in found.values()] == ["mine", "cpu-neon-sve"]


def test_outside_its_releases_an_owner_leaves_the_question_unknown():
    table = Rules(otherwise(use("native")), covers=releases("24.01", "24.04"))
    targets = [Target("acme-x1", like="g76")]
    mine = plugin(select_gemm_kernel=table, register_targets=targets, DEFAULT_RELEASE="24.04")
    assert Selector("acme-x1", plugins=[mine]).select_gemm_kernel(Gemm(8, 8, 8)).release == "24.04"
    with pytest.raises(NotKnownError, match=r"known for 24\.01 to 24\.04"):
        Selector("acme-x1", "24.05", [mine]).select_gemm_kernel(Gemm(8, 8, 8))


def test_a_table_covers_no_more_than_its_parts():
    early, late = (
        Rules(covers=releases(*span)) for span in [("22.02", "22.08"), ("22.05", "24.01")]
    )
    assert (early + late).covers == Rules(otherwise(early), covers=late.covers).covers
    assert (early + late + Rules()).covers == {"22.05", "22.08"}


def test_a_table_for_releases_of_its_own_says_that_it_is_known_for_those():
    table = Rules(otherwise(use("native")), covers=["54.0.0"])
    mine = plugin(register_targets=[Target("acme-z", like="g76")], select_gemm_kernel=table)
    with pytest.raises(NotKnownError, match=r"It is known for 54\.0\.0$"):
        Selector("acme-z", plugins=[mine]).require_known("gemm")


@pytest.mark.parametrize(
    ("target", "release", "kind", "message"),
    [
        ("g715", "22.05", "gemm", "the first release that does is 22.08"),
        ("cpu+neon", "21.11", "ukernel", "known for 22.02 to 53.2.0"),
        ("g76", "23.08", "matmul", "known for 23.11 to 52.6.0"),
        ("g76", "g71-gemm-fix", "conv", "known for 20.05 to 52.6.0, and for before-g76-f16-fix"),
        ("neoverse-v1", "23.02", "cpu-gemm", "known for 23.05.1 to"),
    ],
)
def test_what_is_not_known_is_an_error_that_says_what_is(target, release, kind, message):
    with pytest.raises(NotKnownError, match=message):
        Selector(target, release).chain(kind)
