"""The stages that straighten a plate and divide it."""

import itertools
from random import Random

import numpy as np
import pytest

from platewatch.pipeline.classic.characters import Row
from platewatch.pipeline.classic.deskew import (
    TEXT_ROWS,
    cut_strip,
    deskew,
    transform,
    upright_strip,
)
from platewatch.pipeline.classic.layouts import best_divisions, divide
from platewatch.pipeline.classic.refit import refitted_strip
from platewatch.pipeline.classic.segmentation import SeamCutter, cut_pieces, ink_of
from platewatch.pipeline.geometry import Box
from tests.support.plates import artist, plate_picture, scene_with


def drawn(text):
    plate = artist().draw(Random(0), "gb", text)
    first = plate.character_boxes[0]
    return plate, Box(0, first.y, plate.image.shape[1], first.height).corners


@pytest.mark.parametrize("seed", range(5))
def test_the_cheapest_seam_is_the_cheapest_of_all_connected_paths(seed):
    cutter, ink = SeamCutter(1, 1, 0, 0), np.random.default_rng(seed).random((5, 6), np.float32)
    energy, rows = cutter.energy(ink), np.arange(5)
    paths = [p for p in itertools.product(range(6), repeat=5) if np.abs(np.diff(p)).max() <= 1]
    seams, costs = cutter.seams(ink)
    assert costs.min() == pytest.approx(min(energy[rows, path].sum() for path in paths))
    assert np.allclose(energy[rows, seams].sum(axis=1), costs)
    assert np.abs(np.diff(seams)).max() <= 1


@pytest.mark.parametrize("text", ["TL71TLT", "WM08HNU", "JY47AVA"])
def test_every_character_is_among_the_pieces(text):
    plate, band = drawn(text)
    strip = cut_strip(plate.image, band, dark_ink=True)
    pieces, scale = cut_pieces(ink_of(strip.grey)), strip.grey.shape[1] / plate.image.shape[1]
    for box in plate.character_boxes:
        assert np.abs(pieces - (box.x * scale, box.right * scale)).max(axis=1).min() < 2.5


@pytest.mark.parametrize(("degrees", "dark_ink"), [(-15, True), (0, False), (12, True)])
def test_deskewing_finds_the_tilt_and_the_colour_of_the_ink(degrees, dark_ink):
    picture = plate_picture("AB12CDE")
    scene, corners = scene_with(picture if dark_ink else 255 - picture, degrees=degrees)
    strip = upright_strip(scene, deskew(scene, Box.around(corners).corners)[0])
    along, up = strip.corners[1] - strip.corners[0], strip.corners[0] - strip.corners[3]
    assert strip.dark_ink == dark_ink
    assert -np.degrees(np.arctan2(along[1], along[0])) == pytest.approx(degrees, abs=1.5)
    assert -np.degrees(np.arctan2(up[0], -up[1])) == pytest.approx(degrees, abs=4)


def test_refitting_moves_a_strip_back_onto_its_text(engine):
    plate, band = drawn("AB12CDE")
    low = band + 0.14 * (band[3] - band[0])
    row = Row.of(cut_strip(plate.image, low, dark_ink=True), engine.reader.characters)
    better = refitted_strip(plate.image, row, divide(row)[0].lines[0].pieces)
    tops = transform(band[:2], np.linalg.inv(better.to_image))[:, 1]
    assert tops.mean() == pytest.approx(TEXT_ROWS.start, abs=1.2)


def test_divisions_never_overlap_and_keep_the_rival_reading():
    spans = np.array([[0, 8], [0, 18], [10, 18], [20, 34], [22, 30]])
    row = Row(None, None, spans, np.array([2, 5, 2, 6, -9.0]), np.eye(5), None)
    best, rival, *_ = best_divisions(row)
    assert (best.pieces, best.score) == ((1, 3), 11)
    assert (rival.pieces, rival.score) == ((0, 2, 3), 10)
