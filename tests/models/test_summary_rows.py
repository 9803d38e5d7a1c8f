"""A spreadsheet's row of totals is not taken for a layer."""

import pytest

from command import run


@pytest.mark.parametrize(
    "text",
    [
        "name,op,m,n,k\na,fc,1,8,8\nb,,2,8,8\nTotal,,3,16,99\n",
        "name,m,n,k\na,1,8,8\nb,2,8,8\nSubtotal (stem):,3,16,99\nc,1,8,8\n",
        "name,m,n,k\na,1,8,8\nb,3,8,8\nAVERAGE,2,8,8\n",
        "name,m,n,k\na,1,8,8\nb,2,8,8\nGesamt,3,16,16\n",
        "op,m,n,k\nfc,1,8,8\nmatmul,2,8,8\n,3,16,16\n",
    ],
)
def test_a_summary_row_is_no_layer(text):
    result = run("plan", "-", "-t", "g76", stdin=text)
    assert result.exit_code == 2
    assert "line 4: this row has no op, and may be a total" in result.stderr


@pytest.mark.parametrize(
    "text",
    [
        "m,n,k\n256,256,256\n512,512,512\n768,768,768\n",
        "name,op,m,n,k\na,fc,1,8,8\nb,fc,2,8,8\ntotal,fc,3,16,16\n",
        "name,m,n,k\nsum_proj,1,8,8\nmean pool,2,8,8\ntotality,4,8,8\n",
    ],
)
def test_layers_that_only_resemble_one_are_planned(text):
    assert "Planned 3 of 3" in run("plan", "-", "-t", "g76", stdin=text).stdout
