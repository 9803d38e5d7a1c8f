"""What all problems share: limits and habits that span several fields, and their work."""

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

from kernelpick.errors import InputError
from kernelpick.questions.fields import Record

# New values for some fields, worked out from the others.
Adjustment = Callable[[Any], Mapping[str, Any]]


class Limit(NamedTuple):
    """``holds`` uses operators only, so that it reads one problem and numpy columns alike.

    Products start from 1.0, which keeps a column from wrapping. ``message`` may name fields in
    braces. A ``ceiling`` holds for all smaller sizes, so a column's largest can stand for it.
    ``repair`` brings a made-up problem that breaks the limit within it, also with operators only.
    """

    holds: Callable[[Any], Any]
    message: str
    ceiling: bool = False
    repair: Adjustment | None = None


def at_least_one(size: Any) -> Any:
    """1 in place of a size of 0. Unlike ``max``, it serves columns too."""
    return size + (size == 0)


class Problem(Record):
    """A question's inputs. It is checked on construction, and trusted from then on.

    ``HABITS`` make random problems more like real ones. Each is a share of them and the change
    that it gets, in order.
    """

    LIMITS: ClassVar[tuple[Limit, ...]] = ()
    HABITS: ClassVar[tuple[tuple[float, Adjustment], ...]] = ()

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        for limit in self.LIMITS:
            if not limit.holds(self):
                raise InputError(limit.message.format_map(vars(self)))

    @property
    def product(self) -> tuple[int, int, int, int] | None:
        """The m, n, k and b of a problem that is one matrix product."""
        return None

    @property
    def macs(self) -> int:
        """The multiply-accumulates of the problem as written, whichever method runs it."""
        return math.prod(self.product) if self.product else 0
