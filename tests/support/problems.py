"""Seeded random problems of every kind, as rows of input cells."""

import math
import random

from kernelpick import InputError, Layer
from kernelpick.questions.fields import Choice, Switch, Whole
from kernelpick.questions.kinds import KINDS
from kernelpick.questions.problems.layer import unused_fields

_COMMON_TYPES = ("f32", "f16", "qasymm8", "qasymm8_signed")
_LARGEST = {"m": 10**6, "n": 10**5, "k": 10**5, "in_h": 2000, "in_w": 2000}
_LARGEST |= {"in_c": 4096, "out_c": 4096, "b": 64, "threads": 64, "sme2_vl": 512}
_MOSTLY_PLAIN = {"out_dtype": "", "only_format": "", "fixed_format": False}


def _value(rng, name, spec):
    if name in _MOSTLY_PLAIN and rng.random() < 0.8:
        return _MOSTLY_PLAIN[name]
    if isinstance(spec, Switch):
        return rng.random() < 0.5
    if isinstance(spec, Choice):
        common = name == "dtype" and rng.random() < 0.9
        return str(rng.choice(_COMMON_TYPES if common else spec.members))
    if not isinstance(spec, Whole):
        return rng.choice(["neon_fp32_add", "sve_fp32_add", "neon_u8_add"])
    least = max(spec.low, int(spec.blank))
    if name in _LARGEST and (name != "b" or rng.random() < 0.4):
        return max(least, int(math.exp(rng.uniform(0, math.log(_LARGEST[name])))))
    if name.startswith("kernel"):
        return rng.choice([1, 1, 3, 3, 3, 5, 7, 9, 2])
    return least if rng.random() < 0.75 else rng.randint(least, 3)


def random_rows(kind_name, count, seed=0):
    kind, rng, rows = KINDS[kind_name], random.Random(seed), []
    while len(rows) < count:
        row = {name: _value(rng, name, spec) for name, spec in kind.inputs.items()}
        if "kernel_h" in row and rng.random() < 0.8:
            row["kernel_w"] = row["kernel_h"]
        if kind_name == "depthwise-config" or row.get("op") == "depthwise":
            row["out_c"] = row["in_c"] * rng.choice([1, 1, 1, 2, 3, 4])
        if kind.problem is Layer:
            row |= {name: kind.defaults[name] for name in unused_fields(row["op"])}
        try:
            kind.read_problem(row)
        except InputError:
            continue
        rows.append(row)
    return rows


def random_problems(kind_name, count, seed=0):
    return [*map(KINDS[kind_name].read_problem, random_rows(kind_name, count, seed))]
