"""The picture of a map."""

import io

import matplotlib.colors
import matplotlib.image
import numpy as np
import pytest

from kernelpick import Gemm, GemmConfig, Selector
from kernelpick.maps import decision_map, make_slice
from kernelpick.reports.map_picture import map_picture
from kernelpick.reports.map_picture.styles import LIGHT, styles
from plugin_objects import plugin

CORNER = plugin(
    select_gemm_kernel=lambda problem: "native" if problem.m < 8 and problem.n < 8 else None
)
STRIPES = plugin(configure_reshaped=lambda problem: GemmConfig(problem.m, 4, 4))


def test_the_picture_does_not_depend_on_the_run_or_on_the_users_settings():
    found = decision_map(Selector("g76"), make_slice("conv", x_range="1:16", y_range="1:16"))
    first = map_picture(found, "svg")
    with matplotlib.rc_context({"text.usetex": True, "font.family": "serif"}):
        assert map_picture(found, "svg") == first


def test_a_region_is_drawn_where_it_is():
    where = make_slice("gemm", x_range="1:64", y_range="1:64")
    found = decision_map(Selector("g76", plugins=[CORNER]), where)
    pixels = matplotlib.image.imread(io.BytesIO(map_picture(found, "png")))[:780, :, :3]
    native, rest = (
        np.argwhere(np.isclose(pixels, matplotlib.colors.to_rgb(style.colour)).all(axis=2))
        for style in styles(found, LIGHT).values()
    )
    # Sizes 1 to 7 take 52% of a log axis from 1 to 64, and start at the bottom left.
    assert np.ptp(native, axis=0) / np.ptp(rest, axis=0) == pytest.approx([0.52, 0.52], abs=0.01)
    assert native[:, 0].max() == rest[:, 0].max()
    assert native[:, 1].min() == rest[:, 1].min()


def test_answers_past_the_palette_still_look_different():
    where = make_slice("gemm-config", x_range="1:40", y_range="1:2")
    looks = set(styles(decision_map(Selector("g76", plugins=[STRIPES]), where), LIGHT).values())
    assert len({(s.colour, s.hatch) for s in looks}) == len(looks) == 29
    assert len({(s.colour, s.marker) for s in looks}) == 29
    assert "12 more" in {style.name for style in looks}


def test_thousands_of_layers_make_a_small_picture():
    questions = {Gemm(m, n, 64): m * n for m in range(1, 65) for n in range(1, 65)}
    where = make_slice("gemm", x_range="1:64", y_range="1:64")
    picture = map_picture(decision_map(Selector("g76"), where, "answer", questions), "svg")
    assert b"Only the heaviest 200 of 4,096 points" in picture
    assert len(picture) < 500_000
