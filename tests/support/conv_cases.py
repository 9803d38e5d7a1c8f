"""Writing convolutions briefly, and reading their block sizes."""

from recorded import answers
from stock_selectors import stock

_SHORTHANDS = {
    "size": ("in_h", "in_w"),
    "kernel": ("kernel_h", "kernel_w"),
    "stride": ("stride_h", "stride_w"),
    "channels": ("in_c", "out_c"),
    "pad": ("pad_top", "pad_bottom", "pad_left", "pad_right"),
}


def spelt_out(**given):
    """Fields in place of shorthands, which take one value or a tuple. What comes later wins."""
    fields = {}
    for name, value in given.items():
        names = _SHORTHANDS.get(name, (name,))
        values = value if isinstance(value, tuple) else [value] * len(names)
        fields.update(zip(names, values, strict=True))
    return fields


def conv(dtype, **given):
    """A 3x3 convolution of 32 channels to 32, with 8x8 outputs."""
    return spelt_out(dtype=dtype, **{"size": 10, "kernel": 3, "channels": 32} | given)


def blocks_of(target, kind, cells):
    """The answer as text, such as ``4 4 8 image``."""
    (found,) = answers(stock(target), kind, [cells])
    image = "image" if found["export_to_cl_image"] == "1" else ""
    return " ".join(filter(None, (found["m0"], found["n0"], found["k0"], image)))
