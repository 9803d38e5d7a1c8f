"""The usual words for data types mean ACL's types, wherever a type is read."""

import pytest

from command import run
from kernelpick import CpuOp, DataType, Gemm, Selector
from kernelpick.errors import InputError
from kernelpick.models import read_model
from kernelpick.quantities import dtype
from kernelpick.rules import named

WORDS = {
    "int8": "qasymm8_signed",
    "uint8": "qasymm8",
    "fp16": "f16",
    "half": "f16",
    "float16": "f16",
    "fp32": "f32",
    "float": "f32",
    "float32": "f32",
    "bfloat16": "bf16",
    "int32": "s32",
}


@pytest.mark.parametrize(("word", "name"), WORDS.items())
def test_python_and_rules_read_each_word(word, name):
    assert DataType(word) == name
    assert Gemm(8, 8, 8, dtype=f" {word.upper()}").dtype is DataType(name)
    cast = CpuOp(op="cast", dtype=word, to=word)
    assert (cast.dtype, cast.to) == (name, name)
    assert repr(dtype == word) == repr(dtype == name)
    assert (named("type", dtype) != word).args[1].value == name
    assert dtype.isin(word, "u8").members == (name, "u8")


def test_acls_plain_integers_keep_their_names():
    assert [CpuOp(op="add", dtype=name).dtype for name in ("s8", "u8")] == ["s8", "u8"]
    with pytest.raises(InputError, match="dtype cannot be 'int16'"):
        CpuOp(op="add", dtype="int16")


def test_columns_and_models_read_the_words():
    def kernels(*types):
        return list(Selector("g76").batch("gemm", m=784, n=128, k=1152, dtype=types)["kernel"])

    assert kernels("half", "int8", "float") == kernels("f16", "qasymm8_signed", "f32")
    assert read_model("resnet50", dtype="int8") == read_model("resnet50", dtype="qasymm8_signed")


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("select gemm -t g76 --m 8 --n 8 --k 8 --dtype {}", ""),
        ("select ukernel -t cortex-a76 --op add --dtype {}", ""),
        ("batch gemm - -t g76", "m,n,k,dtype\n8,8,8,{}\n"),
        ("plan - -t g76", "op,m,n,k,dtype\nfc,8,8,8,{}\n"),
        ("plan - -t g76 --dtype {}", "op,m,n,k\nfc,8,8,8\n"),
        ("export -t g76 --kernel native --dtype {}", ""),
    ],
)
def test_commands_read_the_words(command, text):
    typed, own = (
        run(*command.format(word).split(), stdin=text.format(word)) for word in ("uint8", "qasymm8")
    )
    assert (typed.exit_code, typed.stdout) == (0, own.stdout)


@pytest.mark.slow
def test_timings_read_the_words(tmp_path):
    rows = [f"{m},64,64,half,{kernel},5" for m in (8, 16) for kernel in ("native", "reshaped")]
    (tmp_path / "t.csv").write_text("\n".join(["m,n,k,dtype,kernel,time_us", *rows]))
    rules = tmp_path / "r.json"
    result = run("fit", "gemm", tmp_path / "t.csv", "-t", "g76", "--dtype", "fp16", "-o", rules)
    assert result.exit_code == 0
    assert '"dtype": ["f16"]' in rules.read_text()
