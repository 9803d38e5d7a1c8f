"""The features that fitted files may name. Those of today's kinds can never be taken away."""

import attrs
import pytest

from kernelpick.questions.fields import Size
from kernelpick.questions.kinds import KINDS
from kernelpick.tuning.fit.rule_file.features import features, sizes

MLGO = "r_mn r_mk r_nk workload"
SPATIAL = "out_pixels patch_size im2col_size in_size out_size"
DENSE = f"{SPATIAL} weights_size conv_macs"
DERIVED = {
    "gemm": MLGO,
    "gemm-config": MLGO,
    "matmul": f"{MLGO} macs",
    "matmul-config": f"{MLGO} macs",
    "cpu-gemm": f"{MLGO} macs",
    "conv": DENSE,
    "direct-config": DENSE,
    "indirect-config": DENSE,
    "depthwise-config": SPATIAL,
    "layer": f"{DENSE} macs",
    "ukernel": "",
    "cpu-op": "",
    "add-mws": "",
}


@pytest.mark.parametrize(("name", "derived"), DERIVED.items(), ids=DERIVED)
def test_the_features_of_each_kind(name, derived):
    assert list(features(KINDS[name])) == sizes(KINDS[name]) + derived.split()


def test_a_new_kind_gets_those_that_its_inputs_give():
    @attrs.frozen(slots=False)
    class Unbatched:
        m: Size
        n: Size
        k: Size

    kind = attrs.evolve(KINDS["matmul"], name="unbatched", problem=Unbatched)
    assert list(features(kind)) == ["m", "n", "k", "r_mn", "r_mk", "r_nk"]
