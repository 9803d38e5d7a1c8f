"""Telling what a file is, by its name and then its text, and finding the reader for a model."""

import contextlib
import functools
import os
import re
from collections.abc import Callable, Collection, Mapping
from enum import Enum, auto
from pathlib import Path
from typing import NoReturn

from kernelpick.errors import InputError, did_you_mean, quoted
from kernelpick.files.csv_file import NoHeaderError, csv_in_text
from kernelpick.files.text_file import FilePath, display_name, read_text
from kernelpick.models.dims import checked_dims
from kernelpick.models.limits import MOST_CHARACTERS, MOST_LINES
from kernelpick.models.model import Model
from kernelpick.models.workloads import WORKLOADS
from kernelpick.progress import stage
from kernelpick.questions.fields import Choice
from kernelpick.questions.vocabulary import DataType

_TABLE_SUFFIXES = (".csv", ".tsv")
_TEXT_SUFFIXES = (*_TABLE_SUFFIXES, ".txt", ".log")


class FileType(Enum):
    """What a name stands for. ``TEXT`` is a table or a paste: ``is_table`` tells which."""

    WORKLOAD = auto()
    ONNX = auto()
    TFLITE = auto()
    TEXT = auto()
    SAVED_PLAN = auto()
    OTHER = auto()


class ProfileFormat(Enum):
    """Who wrote a measured run. Only oneDNN states shapes, so only its log is a model too."""

    ONEDNN = "a oneDNN log"
    ARMNN = "a profile from Arm NN"
    GRAPH = "a profile from one of ACL's graph examples"


def profile_format(text: str) -> ProfileFormat | None:
    from kernelpick.models.text import verbose

    if verbose.MARK.search(text):
        return ProfileFormat.ONEDNN
    if re.search(r'"inference_measurements|KernelTimer/[0-9]', text):
        return ProfileFormat.ARMNN
    if re.search("(?:Scheduler|OpenCL)Time(?:r|stamps)/", text):
        return ProfileFormat.GRAPH
    return None


def _refuse_a_profile(name: str, text: str) -> None:
    found = profile_format(text)
    # A report may quote a profile beside the command that it is about.
    if found and found is not ProfileFormat.ONEDNN and "benchdnn" not in text:
        raise InputError(
            f"{name} is {found.value}, which has times but no shapes. Give it with its model: "
            "kernelpick plan MODEL --profile FILE"
        )


def file_type(name: str) -> FileType:
    if name.lower() in WORKLOADS:
        return FileType.WORKLOAD
    if name.lower().endswith(".onnx"):
        return FileType.ONNX
    if name.lower().endswith(".tflite"):
        return FileType.TFLITE
    if name == "-" or _has_suffix(name, *_TEXT_SUFFIXES):
        return FileType.TEXT
    return FileType.SAVED_PLAN if _has_suffix(name, ".json") else FileType.OTHER


def _unpacked(name: str) -> str:
    return name[: -len(".gz")] if name.lower().endswith(".gz") else name


def _has_suffix(name: str, *suffixes: str) -> bool:
    return _unpacked(name).lower().endswith(suffixes)


def model_name(file_name: str) -> str:
    return Path(_unpacked(file_name)).stem


def is_table(name: str, text: str, columns: Collection[str]) -> bool:
    """Whether the text of the file ``name`` is a table with some of ``columns``, and no paste.

    The content decides: logs get saved as .csv, and tables get piped in.
    """
    from kernelpick.models.text import pasted

    if profile_format(text):
        return False
    try:
        csv_in_text(name, text, columns)
    except NoHeaderError:
        return False
    except InputError:
        # Prose such as "m, n and k" can look like a faulty header.
        if _has_suffix(name, *_TABLE_SUFFIXES):
            return True
        return next(pasted.mentions(name, text, None), None) is None
    return True


def read_model(
    source: FilePath, *, dims: Mapping[str, int] = {}, dtype: str | None = None
) -> Model:
    """Read a built-in workload, an ONNX or TFLite file, or a text of layers (``-`` is stdin).

    ``dims`` sizes the model's open dimensions, and ``dtype`` replaces each layer's own type.
    """
    return model_reader(os.fspath(source))(dims, dtype)


def model_reader(name: str) -> Callable[[Mapping[str, int], str | None], Model]:
    """Reads one source in any sizes and type. A text is opened once, as stdin must be."""
    found = file_type(name)
    text = functools.cache(lambda: read_text(name, MOST_CHARACTERS))

    def read(dims: Mapping[str, int], dtype: str | None) -> Model:
        override = _data_type(dtype)
        if found is FileType.WORKLOAD:
            return WORKLOADS[name.lower()].model(dims, override)
        if found in (FileType.ONNX, FileType.TFLITE):
            with stage(f"reading {name}"):
                return _read_file(Path(name), found, dims, override)
        if found is FileType.TEXT:
            checked_dims(dims, ())
            return model_in_text(display_name(name), text(), override)
        _refuse_as_no_model(name)

    return read


def _refuse_as_no_model(name: str) -> NoReturn:
    text = ""
    if os.path.isfile(name):
        with contextlib.suppress(InputError):
            text = read_text(name, MOST_CHARACTERS)
    _refuse_a_profile(name, text)
    raise InputError(
        f"{quoted(name)} is neither a built-in workload nor a kind of file that holds a model."
        f"{did_you_mean(name, WORKLOADS)} Name one of {', '.join(WORKLOADS)}, or a file that "
        f"ends in .onnx, .tflite, {', '.join(_TEXT_SUFFIXES)}"
    )


def model_in_text(name: str, text: str, dtype: str | None = None) -> Model:
    """The model in the text of the file ``name``. ``dtype`` replaces each layer's own type."""
    from kernelpick.models.text import layer_table, read_nodes

    require_few_lines(name, text)
    with stage(f"reading {name}"):
        _refuse_a_profile(name, text)
        as_table = is_table(name, text, layer_table.COLUMNS)
        nodes = read_nodes(name, text, _data_type(dtype), as_table=as_table)
        if not as_table:
            return Model(model_name(name), nodes)
        named = layer_table.named_in(csv_in_text(name, text, layer_table.COLUMNS))
    return Model(model_name(name), nodes, named)


def require_few_lines(name: str, text: str) -> None:
    if text.count("\n") > MOST_LINES:
        raise InputError(f"{name} has more than {MOST_LINES:,} lines, which is the limit")


def _data_type(name: str | None) -> DataType | None:
    return None if name is None else DataType(Choice(DataType).read("dtype", name))


def _read_file(
    path: Path, found: FileType, dims: Mapping[str, int], dtype: DataType | None
) -> Model:
    if found is FileType.ONNX:
        from kernelpick.models.onnx import read_nodes
    else:
        from kernelpick.models.tflite import read_nodes
    try:
        nodes = read_nodes(path, dims, dtype)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if not nodes:
        raise InputError(f"{path}: the model has no nodes")
    return Model(path.stem, nodes)
