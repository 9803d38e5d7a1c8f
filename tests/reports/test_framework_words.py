"""Why a layer misses ACL, in each report that a framework's user reads."""

import pytest

from command import run

HEAD = "name,op,in_h,in_w,in_c,out_c,kernel_h,kernel_w\n"
LAYERS = HEAD + "one,conv,56,56,64,64,3,3\ntwo,conv,28,28,128,128,3,3\n"
MACHINE = ("-t", "graviton3", "--threads", 16)
VERSIONS = ("--from", "pytorch-2.9.1", "--to", "pytorch-2.14.1")
CAUSE = "stands ahead of ACL"


def words(*args, stdin=LAYERS):
    return " ".join(run(*args, stdin=stdin).stdout.split())


def test_a_diff_gives_the_cause_once_below_the_layers_that_share_it():
    above, _, below = words("diff", "-", *MACHINE, *VERSIONS).partition(CAUSE)
    assert " one 56x56 " in above
    assert " two 28x28 " in above
    assert CAUSE not in below


@pytest.mark.slow
def test_the_page_of_a_diff_gives_the_cause_with_its_totals(no_maps):
    page = words("diff", "-", *MACHINE, *VERSIONS, "--format", "html")
    assert CAUSE in page.partition('id="layers"')[0]


def test_wanting_acl_gives_the_cause_and_the_change():
    text = words("plan", "-", *MACHINE, "--via", "pytorch", "--want", "acl")
    wanted = text.partition("To get acl")[2].partition("What to look at")[0]
    assert CAUSE in wanted
    assert "change layout from nchw to nhwc" in wanted


@pytest.mark.slow
def test_a_history_tells_two_questions_of_one_kind_apart():
    layer = HEAD + "one,conv,56,56,64,64,1,1\n"
    text = words("history", "-", "--node", "one", *MACHINE, "--via", "pytorch", stdin=layer)
    assert text.count("cpu-gemm:") == text.count("cpu-gemm with only_format=ohwio8:") == 1


@pytest.mark.slow
def test_a_history_does_not_repeat_an_answer_between_recordings():
    text = words("history", "cpu-gemm", "-t", "graviton3", "--m", 49, "--n", 2048, "--k", 1024)
    assert text.count("(cpu-neon-sve)") == 1
    assert "The answer is not verified at " in text


def test_acls_inner_product_is_named_once():
    text = words("plan", "-", *MACHINE, stdin="--ip --dir=FWD_I mb128ic768oc768\n")
    assert "100.0% acl 128x768x768" in text.replace("?", "")
