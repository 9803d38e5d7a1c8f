import pytest

from kernelpick.errors import InputError
from kernelpick.files.json_file import JsonField, read_json
from kernelpick.files.text_file import read_text


@pytest.fixture
def saved(tmp_path):
    def saved(data):
        (tmp_path / "f").write_bytes(data if isinstance(data, bytes) else data.encode())
        return tmp_path / "f"

    return saved


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_text_from_windows_reads_like_any_other(saved, encoding):
    assert read_text(saved("\ufeffé\r\nb\r\n".encode(encoding))) == "é\nb\n"


def test_a_closed_standard_input_is_an_input_error(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    with pytest.raises(InputError, match="standard input: it is closed"):
        read_text("-")


def test_text_is_read_up_to_its_limit(saved):
    assert read_text(saved("abcd"), 4) == "abcd"
    with pytest.raises(InputError, match="too large: the limit is 3 characters"):
        read_text(saved("abcd"), 3)


def test_another_encoding_is_refused_with_the_line_and_the_fix(saved):
    with pytest.raises(InputError, match=r"line 2: this is not UTF-8.*save it as UTF-8"):
        read_text(saved("a\né".encode("cp1252")))


def test_a_missing_file_and_a_folder_are_input_errors(tmp_path):
    for path in (tmp_path / "absent", tmp_path):
        with pytest.raises(InputError, match="cannot read"):
            read_text(path)


def test_json_may_have_a_byte_order_mark_and_brackets_in_strings(saved):
    text = '\ufeff{"a": ["[[[\\"[ NaN", 1.5]}\r\n'
    assert read_json(saved(text), depth=2) == {"a": ['[[["[ NaN', 1.5]}


FAULTS = {
    "empty": (" \n", "is empty"),
    "syntax": ('{\n  "a": }', "line 2, column 8: not valid JSON"),
    "cut": ('{"a": "b', "line 1, column 7: not valid JSON: Unterminated string"),
    "deep": ("[" * 100_000, "line 1, column 201: .*nested more than 200 deep"),
    "repeat": ('{"a": 1, "a": 2}', "gives 'a' twice"),
    "nan": ("[1,\nNaN]", "line 2, column 1: .*not finite"),
    "huge-number": ("1" * 5000, "too long"),
}


@pytest.mark.parametrize(("text", "message"), FAULTS.values(), ids=FAULTS)
def test_bad_json_names_the_place(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_json(saved(text))


TOP = JsonField({"rows": [{"n": 1}, {"n": True, "m": None}]}, "f.json")
SECOND = TOP.member("rows").items()[1]
FIELD_FAULTS = {
    "top": (lambda: TOP.items(), "f.json: it must be a list, not {"),
    "flag-for-number": (
        lambda: SECOND.member("n").of_type(int),
        "f.json, field rows[1].n: it must be a whole number, not True",
    ),
    "missing": (lambda: SECOND.member("k"), "f.json, field rows[1].k: it is missing"),
    "null-is-no-default": (
        lambda: SECOND.member("m", "").of_type(str),
        "f.json, field rows[1].m: it must be text, not None",
    ),
    "too-many": (
        lambda: TOP.member("rows").items(0, 1),
        "f.json, field rows: it must be a list of 0 to 1 items",
    ),
    "unknown-key": (lambda: SECOND.require_keys(["n"]), "f.json, field rows[1]: unknown key 'm'"),
}


@pytest.mark.parametrize(("check", "message"), FIELD_FAULTS.values(), ids=FIELD_FAULTS)
def test_a_bad_field_is_named_with_its_file(check, message):
    with pytest.raises(InputError) as error:
        check()
    assert str(error.value).startswith(message)
