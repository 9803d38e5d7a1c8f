"""Answers that have several parts, and the decision that carries any answer."""

from collections.abc import Mapping
from typing import Annotated, Any, Generic, Literal, TypeVar

import attrs

from kernelpick.questions.fields import Choice, Flag, Name, OptionalSize, Record, Size
from kernelpick.questions.vocabulary import Backend, NoAnswer

_Answer_co = TypeVar("_Answer_co", covariant=True)

BLOCK_SIZES = ("m0", "n0", "k0")


def describe_blocks(fields: Mapping[str, Any]) -> str:
    """Such as ``4x8x2``: those of an answer's block sizes that apply."""
    return "x".join(str(fields[name]) for name in BLOCK_SIZES if fields[name])


@attrs.frozen(slots=False, eq=False, repr=False)
class GemmConfig(Record):
    """Block sizes of an OpenCL GEMM kernel.

    One work item computes m0 x n0 outputs, k0 products at a time. Reshaping stores v0 blocks of
    the left matrix, or h0 of the right, in one row.
    """

    m0: Size
    n0: Size
    k0: Size
    v0: Size = 1
    h0: Size = 1
    lhs_interleave: Flag = False
    rhs_interleave: Flag = False
    lhs_transpose: Flag = False
    rhs_transpose: Flag = False
    export_to_cl_image: Flag = False


@attrs.frozen(slots=False, eq=False, repr=False)
class Blocks(Record):
    """Block sizes of a matmul, direct, indirect or depthwise kernel.

    ``export_to_cl_image`` is about the weights, or a matmul's right side. Depthwise kernels have
    no use for k0.
    """

    m0: Size
    n0: Size
    k0: Size = 1
    export_to_cl_image: Flag = False


@attrs.frozen(slots=False, eq=False, repr=False)
class MinWorkload(Record):
    """The least work that ACL's scheduler gives one thread."""

    mws: Size


@attrs.frozen(slots=False, eq=False, repr=False)
class LayerKernel(Record):
    """What runs a whole layer: the method, the kernel and the block sizes it is built with.

    On a CPU, ``cl_kernel`` holds the assembly kernel. A size that does not apply is 0, and
    ``winograd_tile`` is width x height.
    """

    method: Annotated[str, Name()]
    cl_kernel: Annotated[str, Name(blank=True)] = ""
    m0: OptionalSize = 0
    n0: OptionalSize = 0
    k0: OptionalSize = 0
    winograd_tile: Annotated[str, Name(blank=True)] = ""


@attrs.frozen(slots=False, eq=False, repr=False)
class Route(Record):
    """Where a framework sends a layer: whose code runs it, and under which name.

    ``kernel`` is ACL's, so it is empty for any other backend.
    """

    backend: Annotated[Backend | str, Choice(Backend)]
    implementation: Annotated[str, Name()]
    kernel: Annotated[str, Name(blank=True)] = ""


def leaves_acl(answer: object) -> bool:
    """Whether an answer is a route to another backend than ACL."""
    return isinstance(answer, Route) and answer.backend != Backend.ACL


@attrs.frozen(slots=False)
class Decision(Generic[_Answer_co]):
    """An answer, and where it came from.

    ``rule`` is the path of rule names, joined by ``/``, and ``reason`` is that rule's reason.
    ``fallback`` says that a stand-in answered, for want of the target's own rules, so the answer
    may not be ACL's. ``verified`` says that a recording covers it: a stock rule, on recorded
    hardware facts, in a recorded release. Both take in the questions that the rule asked.
    """

    answer: _Answer_co | Literal[NoAnswer.UNSUPPORTED, NoAnswer.UNKNOWN]
    plugin: str
    rule: str
    reason: str
    target: str
    release: str
    fallback: bool = False
    verified: bool = True
