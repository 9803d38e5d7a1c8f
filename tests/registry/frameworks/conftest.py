"""A small framework of a third party's, so that these tests need no stock one."""

import pytest

ACME = """
from kernelpick import Framework, Route, hookimpl
from kernelpick.quantities import k, layout, m, n, op, threads
from kernelpick.rules import Rules, ask, otherwise, rule, use

GEMM = ask("cpu-gemm", m=m, n=n, k=k)
TO_ACL = use(Route, backend="acl", implementation="gemm:acl", kernel=GEMM.kernel)
LOOPS = use(Route("native", "loops"))
RULES = Rules(
    rule("planes", (op != "fc") & (layout == "nchw"), use(Route("onednn", "planes"))),
    rule("not-fc", op != "fc", LOOPS),
    rule("no-kernel", ~GEMM.answered, LOOPS, "ACL has no kernel"),
    rule("one-thread", threads == 1, use(Route("blas", "gemm")), "one thread goes to BLAS"),
    rule("few-rows", m <= 4, use(Route("blas", "gemv")), "few rows go to BLAS", since="acme-1.10"),
    otherwise(TO_ACL, name="acl"),
)
SETTINGS = {"defaults": {"layout": "nchw"}, "requires": ["threads"]}


@hookimpl
def register_frameworks():
    return [
        Framework("acme", "1.10", release="52.6.0", commit="abc123", **SETTINGS),
        Framework("acme", "1.9", release="52.6.0", **SETTINGS),
        Framework("acme", "1.2.1", release="25.02", **SETTINGS),
    ]


@hookimpl
def select_backend():
    return RULES
"""
NET = """name,op,m,n,k,in_h,in_w,in_c,out_c,kernel_h,kernel_w
row,fc,1,64,64,,,,,,
rows,fc,64,64,64,,,,,,
image,conv,,,,8,8,4,4,3,3
"""


@pytest.fixture(autouse=True)
def _with_only_acme(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KERNELPICK_DISABLE", "pytorch")
    (tmp_path / "acme.py").write_text(ACME)
    (tmp_path / "net.csv").write_text(NET)
