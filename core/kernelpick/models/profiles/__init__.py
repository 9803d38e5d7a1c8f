"""Measured runs: a oneDNN log, Arm NN's JSON profile, or the output of ACL's graph examples."""

from collections.abc import Iterator

from kernelpick.errors import InputError
from kernelpick.files.text_file import FilePath, display_name, read_text
from kernelpick.models.evidence import LogSource
from kernelpick.models.limits import MOST_CHARACTERS, MOST_NODES
from kernelpick.models.profiles.armnn import armnn_profile
from kernelpick.models.profiles.graph_examples import graph_profile
from kernelpick.models.profiles.profile import Profile, ProfileEntry
from kernelpick.models.source import ProfileFormat, profile_format, require_few_lines
from kernelpick.models.text import limited, pasted
from kernelpick.progress import stage
from kernelpick.questions.vocabulary import LayerOp

__all__ = ["Profile", "ProfileEntry", "read_profile"]

_LAYER_OPS = {
    "convolution": (LayerOp.CONV, LayerOp.DEPTHWISE),
    "inner_product": (LayerOp.FC,),
    "matmul": (LayerOp.MATMUL,),
}


def read_profile(path: FilePath) -> Profile:
    """The run in a file of any name, or on standard input. It has at least one entry."""
    name, text = display_name(path), read_text(path, MOST_CHARACTERS)
    require_few_lines(name, text)
    with stage(f"reading {name}"):
        profile = _profile_in(name, text)
    if not profile.entries:
        raise InputError(
            f"{name} holds no measured run. Give the output of Arm NN's ExecuteNetwork -e, of a "
            "graph example with --instruments=SCHEDULER_TIMER_MS or OPENCL_TIMER_MS, or of a "
            "program run with ONEDNN_VERBOSE=profile_exec,profile_externals"
        )
    if len(profile.entries) > MOST_NODES:
        raise InputError(f"{name} has more than {MOST_NODES:,} steps, which is the limit")
    return profile


def _profile_in(name: str, text: str) -> Profile:
    found = profile_format(text)
    if found is ProfileFormat.ARMNN:
        return armnn_profile(name, text)
    if found is ProfileFormat.GRAPH:
        return graph_profile(name, text)
    return Profile(name, tuple(_executed(name, text)) if found else ())


def _executed(name: str, text: str) -> Iterator[ProfileEntry]:
    for node, evidence, _ in limited(name, pasted.mentions(name, text, None)):
        if evidence.source is LogSource.EXECUTED:
            ops = (LayerOp(evidence.layer.op),) if evidence.layer else _LAYER_OPS.get(node.op, ())
            note = "" if evidence.layer else node.note
            yield ProfileEntry(op=node.op, layer_ops=ops, evidence=evidence, note=note)
