"""Each command through a framework."""

import json
import shlex
from pathlib import Path

import pytest

from command import rows_of, run

FC = "--op fc --m 1 --n 64 --k 64"


def acme(command, stdin=None):
    return run(*shlex.split(command), "-t", "graviton3", "--plugin", "acme.py", stdin=stdin)


def rows(result, *columns):
    return [tuple(map(row.get, columns)) for row in rows_of(result, statuses=(0, 1))]


def words(result):
    return " ".join(result.output.split())


def test_a_plan_has_the_route_and_only_acl_has_a_kernel():
    result = acme("plan net.csv --via acme --threads 4 --format csv")
    assert rows(result, "backend", "implementation", "m", "via") == [
        ("blas", "gemv", "", "acme-1.10"),
        ("acl", "gemm:acl", "64", "acme-1.10"),
        ("onednn", "planes", "", "acme-1.10"),
    ]
    assert [bool(kernel) for (kernel,) in rows(result, "cl_kernel")] == [False, True, False]


@pytest.mark.parametrize("form", ["table", pytest.param("html", marks=pytest.mark.slow)])
def test_the_heading_states_the_framework(form):
    text = words(acme(f"plan net.csv --via acme --threads 1 --format {form}"))
    assert "ACL 52.6.0 via acme-1.10, f32, NCHW, 1 thread" in text
    assert "blas gemm" in text
    assert "called directly" not in text


def test_a_direct_plan_on_a_cpu_says_what_to_add():
    line = "ACL is called directly. For PyTorch, install kernelpick-pytorch and add --via pytorch."
    assert line in words(run("plan", "net.csv", "-t", "graviton3"))
    assert "directly" not in run("plan", "net.csv", "-t", "g76").stdout


@pytest.mark.parametrize("command", ["plan - --format csv", "batch backend -"])
def test_what_a_file_states_wins_over_the_defaults(command):
    text = "via,threads,layout,op,in_h,in_w,in_c,out_c,kernel_h,kernel_w\n"
    text += "acme,1,nhwc,conv,8,8,4,4,3,3\nacme,1,,conv,8,8,4,4,3,3\n"
    assert rows(acme(command, text), "backend") == [("native",), ("onednn",)]


@pytest.mark.parametrize(
    ("command", "stdin"),
    [
        ("plan net.csv", None),
        ("diff net.csv --from acme-1.9", None),
        ("history net.csv --node row", None),
        (f"history backend {FC}", None),
        (f"select backend {FC}", None),
        ("map backend --op fc -o map.svg", None),
        ("batch backend -", "op,m,n,k\nfc,1,8,8\n"),
        ("batch backend -", "op,m,n,k,threads\nfc,1,8,8,4\nfc,1,8,8,\n"),
        ("plan -", "op,m,n,k,threads\nfc,1,8,8,4\nfc,1,8,8,\n"),
    ],
)
def test_threads_are_never_assumed(command, stdin):
    result = acme(f"{command} --via acme", stdin)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "Give --threads" in words(result)


def test_each_row_of_a_batch_has_its_own_framework():
    text = "via,op,m,n,k,threads\nacme-1.9,fc,1,8,8,\nACME,fc,1,8,8,\n,fc,1,8,8,\nacme,fc,1,8,8,1\n"
    assert rows(acme("batch backend - --threads 4", text), "rule") == [
        ("acl",),
        ("few-rows",),
        ("direct",),
        ("one-thread",),
    ]


@pytest.mark.parametrize(
    "command",
    [f"select layer {FC}", "rules conv", "batch layer net.csv", "diff --from acme-1.9 --kind conv"],
)
def test_a_kind_of_acl_is_not_answered_in_the_name_of_a_framework(command):
    result = acme(f"{command} --via acme")
    assert result.exit_code == 2
    assert "runs is the kind backend" in words(result)


@pytest.mark.parametrize(
    ("threads", "cause", "change"),
    [(4, "few-rows comes first: m = 1 <= 4", "pad m from 1 to 5"), (1, "one-thread", "threads")],
)
def test_why_a_layer_misses_acl_and_what_gets_it_there(threads, cause, change):
    result = acme(f"select backend {FC} --via acme --threads {threads} --want acl")
    why, advice = words(result).split("To get acl")
    assert cause in advice
    assert change in advice.partition("try")[2]
    assert "GEMM kernel" not in why


def test_a_gate_on_layers_outside_acl():
    result = acme("plan net.csv --via acme --threads 4 --fail-on outside-acl")
    assert result.exit_code == 1
    assert "2 of the layers run outside ACL. The first is row" in words(result)
    assert run("plan", "net.csv", "-t", "graviton3", "--fail-on", "outside-acl").exit_code == 0


@pytest.mark.parametrize(("via", "shown"), [("acme-1.9", False), ("acme-1.10", True)])
def test_rules_are_those_of_the_version(via, shown):
    text = acme(f"rules backend --via {via}").stdout
    assert f"via {via}" in text
    assert ("few-rows" in text) is shown


@pytest.mark.parametrize("sides", ["--from acme-1.9 --to acme-1.10", "--from acme-1.9 --via acme"])
def test_a_diff_shows_the_layers_that_leave_acl_and_why(sides):
    result = acme(f"diff net.csv --threads 4 {sides}")
    assert result.exit_code == 1
    for part in ("from acme-1.9 (ACL 52.6.0)", "few rows go to BLAS", "1 layer left ACL"):
        assert part in words(result)
    table = acme(f"diff net.csv --threads 4 {sides} --format csv")
    assert rows(table, "node", "old_via", "new_via") == [("row", "acme-1.9", "acme-1.10")]


@pytest.mark.parametrize("model", ["net.csv", "bert-base"])
def test_a_direct_call_can_be_held_against_a_framework(model):
    result = acme(f"diff {model} --threads 1 --from 52.6.0 --to acme")
    assert result.exit_code == 1
    assert "from no framework (ACL 52.6.0)" in words(result)
    assert "layers left ACL" in words(result)


@pytest.mark.slow
def test_a_sweep_finds_the_region_that_moved():
    result = acme("diff --from acme-1.9 --to acme-1.10 --dtype f32 --format csv")
    assert set(rows(result, "kind", "old_rule", "new_rule")) == {("backend", "acl", "few-rows")}


def test_a_saved_plan_keeps_its_framework():
    acme("plan net.csv --via acme-1.9 --threads 4 --layout nhwc -o saved.json")
    assert json.loads(Path("saved.json").read_text())["plans"][0]["via"] == "acme-1.9"
    assert "No differences in 3 layers" in acme("diff saved.json").stdout
    assert rows(acme("diff saved.json --via acme --format csv"), "node") == [("row",)]


def test_history_goes_through_the_versions():
    result = acme("history net.csv --node row --via acme --threads 4 --format csv")
    assert rows(result, "via", "release", "backend", "changed") == [
        ("acme-1.2.1", "25.02", "acl", "0"),
        ("acme-1.9", "52.6.0", "acl", "0"),
        ("acme-1.10", "52.6.0", "blas", "1"),
    ]


@pytest.mark.slow
def test_a_map_of_two_versions():
    acme("map backend --op fc --threads 4 --from acme-1.9 --to acme-1.10 -o map.svg")
    assert "gemv" in Path("map.svg").read_text()


def test_a_plugin_for_a_framework_does_not_pass_for_a_direct_call():
    result = acme("plan net.csv")
    assert result.exit_code == 2
    assert "via acme-1.2.1, acme-1.9, acme-1.10, not for ACL called directly" in words(result)


def test_plugins_lists_frameworks_and_the_missing_package():
    result = run("plugins", "--plugin", "acme.py", "--format", "csv")
    found = rows(result, "origin", "tier", "owns", "status")
    assert ("acme.py", "owner", "acme", "loaded") in found
    assert ("kernelpick-pytorch", "owner", "pytorch onednn", "not installed") in found


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("", "", []),
        ('since="acme-1.10"', 'since="acme-2"', [("never-fires", "few-rows")]),
        ('name="acl"', 'name="acl", since="acme-1.9"', [("not-covered", "")]),
        ('"few-rows"', '"one-thread"', [("duplicate-name", "one-thread")]),
    ],
    ids=["sound", "future", "gap", "namesake"],
)
def test_check_tries_every_version(old, new, found):
    Path("acme.py").write_text(Path("acme.py").read_text().replace(old, new))
    result = run("check", "acme.py", "--format", "csv")
    listed = rows(result, "level", "check", "rule", "example")
    assert [each[1:3] for each in listed if each[0] == "finding"] == found
    for *_, example in listed:
        assert not example or run(*shlex.split(example)[1:]).exit_code == 0
