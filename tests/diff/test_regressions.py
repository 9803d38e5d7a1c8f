"""ACL's own regressions and changes, found as a user would look for them."""

from collections import defaultdict

import pytest

from command import diff_rows, run
from kernelpick import Release
from kernelpick.targets import catalogue
from recorded import rows

pytestmark = pytest.mark.slow

G76_FIX = ("--dtype", "f16", "--from", "before-g76-f16-fix", "--to", "g76-f16-fix")
G71_GEMM_FIX = ("--from", "before-g71-gemm-fix", "--to", "g71-gemm-fix")


def fields(text):
    return dict(word.split("=") for word in text.split())


def test_the_g76_f16_fix_doubles_n0_of_reshaped_layers():
    result = run("diff", "resnet50", "--target", "mali-g76", *G76_FIX)
    assert result.exit_code == 1
    assert "n0=4 v0=2 h0=4 -> n0=8 v0=4 h0=2" in result.stdout
    assert "An equal choice does not mean equal speed" in result.stdout
    found = diff_rows("resnet50", "--target", "mali-g76", *G76_FIX)
    sizes = {(fields(row["old_answer"])["n0"], fields(row["new_answer"])["n0"]) for row in found}
    assert sizes == {("4", "8")}
    assert all(row["new_rule"].startswith("reshaped/") for row in found)
    shares = [float(row["share"]) for row in found]
    assert shares == sorted(shares, reverse=True)


def test_the_g76_f16_fix_touches_no_other_target():
    assert run("diff", "resnet50", "--target", "mali-g71", *G76_FIX).exit_code == 0
    result = run("diff", "resnet50", "--target", "all", *G76_FIX)
    counts = {line.split()[0]: line.split()[1] for line in result.stdout.splitlines()[3:18]}
    assert {target for target, count in counts.items() if count != "0"} == {"mali-g76"}
    assert "Not known on both sides, so not compared: mali-g31," in result.stdout
    assert result.exit_code == 1


def test_the_g71_gemm_fix():
    problem = "m,n,k,dtype\n784,128,1152,f32\n"
    result = run("diff", "-", "--target", "mali-g71", *G71_GEMM_FIX, stdin=problem)
    assert "gemm: reshaped -> native_v1" in result.stdout
    assert result.exit_code == 1


def test_the_g71_gemm_fix_spills_onto_other_gpus():
    moved = {row["target"] for row in diff_rows(*G71_GEMM_FIX)}
    assert {"mali-g71", "mali-g72", "mali-g51", "mali-g52"} <= moved
    assert "mali-g76" not in moved
    result = run("diff", *G71_GEMM_FIX)
    assert "mali-g76" in result.stdout.partition("No differences on")[2].partition(".")[0]
    assert result.exit_code == 1


def test_the_g71_conv_fix():
    problem = "in_h,in_w,in_c,out_c,kernel_h,kernel_w,fast_math\n8,8,122,3,1,1,1\n"
    span = "--from", "before-g71-conv-fix", "--to", "g71-conv-fix"
    result = run("diff", "-", "--target", "mali-g71", *span, stdin=problem)
    assert "conv: direct -> gemm" in result.stdout
    assert result.exit_code == 1


def test_graviton2_against_graviton3():
    result = run("diff", "resnet50", "--from", "graviton2", "--to", "graviton3")
    assert "a64_hybrid_fp32_mla_6x16 -> sve_hybrid_fp32_mla_6x4VL" in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 100
    assert result.exit_code == 1


CHANGES = defaultdict(set)
for change in rows("history/changes"):
    CHANGES[change["kind"], change["before"], change["after"]] |= {
        (change["kernel_or_layout"], dtype, target)
        for dtype in change["dtypes"].split()
        for target in change["targets"].split()
    }


@pytest.mark.parametrize(("kind", "before", "after"), CHANGES)
def test_the_sweep_finds_every_recorded_change(kind, before, after):
    wanted = CHANGES[kind, before, after]
    targets = ",".join(sorted({target for *_, target in wanted}))
    found = set()
    for row in diff_rows("--kind", kind, "--from", before, "--to", after, "--target", targets):
        example = fields(row["example"])
        variant = example.get("layout", "nhwc") if kind == "conv" else example.get("kernel", "")
        found.add((variant, row["dtype"], row["target"]))
    assert wanted - found == set()


def test_releases_that_agree_sweep_clean():
    known = [name for name, found in catalogue().items() if found.is_known_in(Release("25.01"))]
    targets = [name for name in known if not catalogue()[name].is_cpu] + ["cortex-a76"]
    result = run("diff", "--from", "25.01", "--to", "52.2.0", *(f"-t{name}" for name in targets))
    assert "Moved" not in result.stdout
    assert result.exit_code == 0
