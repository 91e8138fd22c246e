"""Generated pictures of plates, and hand-made readings."""

from functools import cache
from random import Random

import cv2
import numpy as np

from platewatch.models.training.synthesis.placing import paste
from platewatch.models.training.synthesis.plates import PlateArtist
from platewatch.pipeline.alphabet import ALPHABET
from platewatch.pipeline.engine import Reading
from platewatch.pipeline.engines import load_engine
from platewatch.pipeline.formats.decoder import Decoder
from platewatch.pipeline.geometry import Box
from platewatch.pipeline.recognizer import Recognizer


@cache
def artist():
    return PlateArtist(width_px=512)


@cache
def _engine():
    return load_engine()


def recognizer(*regions):
    return Recognizer(_engine(), Decoder(regions))


def plate_picture(text, region="gb", rows=1, seed=2):
    return artist().draw(Random(seed), region, text, rows).image


def backdrop(size=(720, 576)):
    bands = np.array([(150, 140, 130), (60, 50, 120), (50, 45, 100), (70, 70, 70)], np.uint8)
    return cv2.resize(bands[:, None], size)


def scene_with(picture, width_px=150, size=(720, 576), at=(0.5, 0.6), degrees=0):
    """A scene and the corners of the picture in it."""
    height_px = width_px * picture.shape[0] / picture.shape[1]
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    corners = Box(-width_px / 2, -height_px / 2, width_px, height_px).corners @ turn.T
    corners += np.multiply(at, size)
    scene = backdrop(size)
    paste(scene, picture, corners)
    return scene, corners


def reading(*places, likelihood=1.0, alphabet=ALPHABET, gaps_after=None):
    """Each place is a run of clear characters, or one character's chances.

    `gaps_after` counts the characters before each gap, for a reader that sees gaps.
    """
    split = [
        chances
        for place in places
        for chances in ([{c: 1} for c in place] if isinstance(place, str) else [place])
    ]
    rows = np.array([[chances.get(c, 1e-7) for c in alphabet] for chances in split])
    gaps = None if gaps_after is None else np.isin(range(1, len(rows)), gaps_after).astype(float)
    return Reading(rows / rows.sum(axis=1, keepdims=True), likelihood, alphabet, gaps)
