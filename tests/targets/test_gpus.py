"""GPU targets: their switches, and the release that each begins in."""

import itertools

import pytest

import recorded
from kernelpick.targets import catalogue, resolve_target
from kernelpick.targets.target import GPU_SWITCHES as SWITCHES


def target(name):
    return resolve_target(name, {})


@pytest.mark.parametrize(
    ("name", "whole", "facts"),
    [
        ("G1", "mali-g1", "fp16 dot8 images matrix_multiply fp16acc"),
        ("mali-g1+nofp16acc", "mali-g1+nofp16acc", "fp16 dot8 images matrix_multiply"),
        ("mali-g1+nommul", "mali-g1+nommul", "fp16 dot8 images"),
        ("5thgen + NoMMUL", "mali-5thgen+nommul", "fp16 dot8 images"),
        ("g71+fp16acc", "mali-g71+mmul+fp16acc", "fp16 images matrix_multiply fp16acc"),
        ("g76+noimages+dot8+nofp16", "mali-g76+nofp16+noimages", "dot8"),
        ("g76+nodot8+dot8", "mali-g76", "fp16 dot8 images"),
    ],
)
def test_switches_state_the_drivers_facts(name, whole, facts):
    gpu = target(name)
    assert gpu.name == whole
    assert {fact for fact in SWITCHES.values() if getattr(gpu, fact)} == set(facts.split())


def test_a_switched_gpu_is_found_again_by_its_name():
    switches = [*SWITCHES, *(f"no{switch}" for switch in SWITCHES)]
    for parts in itertools.product(["t600", "g715", "g1"], switches, switches):
        gpu = target("+".join(parts))
        assert target(gpu.name) == gpu


def test_targets_begin_in_the_recorded_release():
    firsts = {row["target"]: row["first_release"] for row in recorded.rows("history/targets")}
    firsts["mali-g1"] = "52.5.0"  # The recorded list ends at 52.3.0.
    assert {name: t.first_release for name, t in catalogue().items() if not t.is_cpu} == firsts
