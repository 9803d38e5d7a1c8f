"""Pinning a model's plan in a test."""

from pathlib import Path

import pytest

from kernelpick import InputError, hookimpl
from kernelpick.lowering.saved_reader import read_plans
from kernelpick.testing import assert_plan_pinned

pytestmark = pytest.mark.usefixtures("own_folder")


class Native:
    @hookimpl
    def select_gemm_kernel(self, problem):
        return "native"


def test_pinning(update_pin):
    model, pin = Path("net.csv"), Path("pins/net.json")
    model.write_text("name,op,m,n,k\nb,fc,784,128,1152")
    with pytest.raises(AssertionError, match=r"no pinned plan .* KERNELPICK_UPDATE_PINS=1"):
        assert_plan_pinned(model, pin, target="mali-g76")
    assert not pin.exists()
    update_pin(model, pin, target="mali-g76")
    update_pin(model, pin, target="mali-g77")
    with pytest.raises(InputError, match="not valid JSON"):
        update_pin(model, model, target="mali-g76")
    assert [plan.target for plan in read_plans(pin)] == ["mali-g76", "mali-g77"]
    assert_plan_pinned(model, pin)
    with pytest.raises(AssertionError, match=r"gemm: reshaped\w* -> native"):
        assert_plan_pinned(model, pin, target="g76", plugins=[Native()])
    with pytest.raises(AssertionError, match="reshaped: dtype=f32 -> dtype=f16"):
        assert_plan_pinned(model, pin, target="g76", dtype="f16")
    with pytest.raises(AssertionError, match="pins no plan for mali-g71"):
        assert_plan_pinned(model, pin, target="g71")


def test_a_pin_with_nothing_to_compare_fails(update_pin):
    Path("products.csv").write_text("op,m,n,k\nmatmul,64,64,64\n")
    update_pin("products.csv", "pin.json", target="g76", release="20.05")
    with pytest.raises(AssertionError, match=r"cannot be checked: .* known for 23\.11 to"):
        assert_plan_pinned("products.csv", "pin.json", release="20.05")
