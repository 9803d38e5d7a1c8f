import csv
import gzip
import io
import random

import pytest

from kernelpick.errors import InputError
from kernelpick.files.csv_file import PlainChunk, open_csv
from kernelpick.files.text_file import MAX_LINE

KNOWN, REQUIRED = ("name", "in_h", "k"), ("in_h", "k")
ROWS = [{"in_h": "1", "k": "2"}, {"in_h": "3", "k": "4"}]


@pytest.fixture
def read(tmp_path):
    def read(data, name="t.csv", **options):
        path = tmp_path / name
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        with open_csv(path, KNOWN, REQUIRED, **options) as table:
            return dict(table.rows())

    return read


SAVED = {
    "clean": ("in_h,k\n1,2\n3,4\n", [2, 3]),
    "no-last-line-end": ("in_h,k\n1,2\n3,4", [2, 3]),
    "windows": ("\ufeffin_h,k\r\n1,2\r\n3,4\r\n", [2, 3]),
    "unicode-text": ("in_h\tk\r\n1\t2\r\n3\t4\r\n".encode("utf-16"), [2, 3]),
    "utf-16-unmarked": ("in_h,k\n1,2\n3,4\n".encode("utf-16-le"), [2, 3]),
    "old-mac": ("in_h,k\r1,2\r3,4\r", [2, 3]),
    "semicolons": ("in_h;k\n1;2\n3;4\n", [2, 3]),
    "tabs": ("in_h\tk\n1\t2\n3\t4\n", [2, 3]),
    "sep-line": ("sep=;\nin_h;k\n1;2\n3;4\n", [3, 4]),
    "titles": ('Sweep of k, by "hand\nk\n,\nin_h,k\n1,2\n3,4\n', [5, 6]),
    "headings": ("In H , K\n1,2\n3,4\n", [2, 3]),
    "hyphens": ("IN-H,k\n1,2\n3,4\n", [2, 3]),
    "order": ("k,in_h\n2,1\n4,3\n", [2, 3]),
    "padded": ('in_h, k\n 1 , "2" \n3\xa0,4\n', [2, 3]),
    "quoted": ('"in_h","k"\n"1","2"\n"3","4"\n', [2, 3]),
    "empty-rows": ("in_h,k\n\n1,2\n,\n  \n3,4\n,,,\n", [3, 6]),
    "empty-columns": (",in_h,k,,\n,1,2,,\n,3,4\n", [2, 3]),
    "trailing-commas": ("in_h,k\n1,2,\n3,4,,\n", [2, 3]),
}


@pytest.mark.parametrize(("text", "lines"), SAVED.values(), ids=SAVED)
def test_a_file_as_users_save_it_reads_like_a_clean_one(read, text, lines):
    assert read(text) == dict(zip(lines, ROWS, strict=True))


FAULTS = {
    "empty": ("\n", "t.csv is empty"),
    "no-header": ("1,2\n", "has no header.*name, in_h, k"),
    "duplicate": ("title\nin_h,k,K\n", "line 2: the column k appears twice"),
    "missing": ("name,k\n", "line 1: no column for in_h"),
    "unknown": ("in_hh,k\n", "line 1: unknown column 'in_hh'. Did you mean in_h"),
    "short-row": ("in_h,k\n1,2\n\n3\n", "line 4: .* has 2 columns, but this row has 1"),
    "long-row": ("in_h,k\n1,2,3\n", "line 2: .* has 2 columns, but this row has 3"),
    "unnamed": (",in_h,k\n0,1,2\n", "line 2: column 1 holds '0', but has no name"),
    "open-quote": ('in_h,k,name\n1,2,"a\n3,4,b\n', "line 2: a quotation mark"),
    "open-quote-far": ('in_h,k\n1,"2\n' + "3,4\n" * 99_999, "line 2: a quotation mark"),
    "long-line": ("in_h,k\n1,2\n1," + "2" * (MAX_LINE - 1), "line 3: .* longer than the limit"),
    "utf-16-cut": (
        "in_h,k\n".encode("utf-16")[:-1],
        "t.csv: this is not UTF-8 or UTF-16.*CSV UTF-8",
    ),
    "workbook": (b"PK\x03\x04\x14\0\x06\0", "line 1: this is not UTF-8.*workbook"),
    "latin-1": (b"in_h,k\n" + b"1,2\n" * 20_000 + b"\xe9,2\n", "line 20002: this is not UTF-8"),
    "latin-1-title": (b"a\n\xe9\nin_h,k\n", "line 2: this is not UTF-8"),
    "first-fault": (b"in_h,k\n1\n\xe9,2\n", "line 2: .* this row has 1"),
}


@pytest.mark.parametrize(("data", "message"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named_with_its_line(read, data, message):
    with pytest.raises(InputError, match=message):
        read(data)


def test_a_line_at_the_limit_is_read(read):
    assert len(read("in_h,k\n1," + "2" * (MAX_LINE - 2) + "\n3,4\n")) == 2


def test_unknown_columns_may_be_ignored(read):
    assert read("in_h,note,k\n1,a,2\n", ignore_unknown=True) == {2: ROWS[0]}


def test_gzip_is_known_by_its_suffix(read):
    packed = gzip.compress(b"in_h,k\n1,2\n")
    assert read(packed, "t.csv.gz") == {2: ROWS[0]}
    for damaged in (packed[:-9], b"in_h,k\n"):
        with pytest.raises(InputError, match=r"cannot read .*t\.csv\.gz"):
            read(damaged, "t.csv.gz")


def test_cells_with_line_ends_keep_their_line_numbers_across_blocks(read):
    draw, text, expected, line = random.Random(1), io.StringIO(), {}, 2
    writer = csv.writer(text)
    writer.writerow(KNOWN)
    for number in range(8000):
        name = "a" + "".join(draw.choices('b\n",', k=draw.randrange(40))) + "z"
        writer.writerow([name, number, 1])
        expected[line] = {"name": name, "in_h": str(number), "k": "1"}
        line += 1 + name.count("\n")
    assert read(text.getvalue()) == expected


def test_plain_rows_stay_as_text_and_others_are_split(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("in_h;k\n" + "1;2\n" * 20_000 + '"3";4\n')
    with open_csv(path, KNOWN) as table:
        plain, other = table.plain_chunks({"in_h": "[0-9]+", "k": "[0-9]+"})
    assert isinstance(plain, PlainChunk)
    assert plain.split(table.columns).cells["k"] == ["2"] * len(plain.lines)
    assert [*plain.lines, *other.lines] == list(range(2, 20_003))
    assert other.cells["in_h"][-1] == "3"
