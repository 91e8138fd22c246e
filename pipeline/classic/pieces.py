"""The stretches between seams that could each be one character."""

import cv2
import numpy as np

from pipeline.classic.deskew import TEXT_HEIGHT, TEXT_ROWS
from pipeline.classic.seams import SeamCutter
from pipeline.geometry import Floats, Image

PAPER_KERNEL = np.ones((11, 11), np.uint8)
WIDEST = 1.25 * TEXT_HEIGHT
MOST_SEAMS_INSIDE = 4
LEAST_INK = 0.25
MARGIN_LEVEL = 0.25


def ink_of(strip: Image) -> Floats:
    """How much darker than the paper around it each pixel of the text is: about 1 in a stroke."""
    smooth = cv2.GaussianBlur(strip, (3, 3), 0.6)
    paper = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, PAPER_KERNEL)
    ink = cv2.subtract(paper, smooth, dtype=cv2.CV_32F)[TEXT_ROWS]
    peaks = ink.max(axis=0, keepdims=True)
    # Half of the scale is local, for plates that lie partly in shadow.
    nearby = cv2.blur(cv2.dilate(peaks, np.ones((1, TEXT_HEIGHT))), (TEXT_HEIGHT, 1))
    scaled: Floats = ink / ((nearby + nearby.max()) / 2 + 1)
    return scaled


def ink_profile(ink: Floats) -> Floats:
    """Nearer the peak than the mean, so that the thin arm of a T or an L counts."""
    profile: Floats = np.square(np.square(ink)).mean(axis=0) ** 0.25
    return profile


def cut_pieces(ink: Floats) -> Floats:
    """A left and right for each piece. Most are wrong: the classifier chooses among them."""
    seams, _ = SeamCutter().seams(ink)
    cuts = np.unique(np.r_[0, seams.mean(axis=1).round(), ink.shape[1] - 1]).astype(int)
    apart = np.arange(len(cuts)) - np.arange(len(cuts))[:, None]
    first, last = np.nonzero((apart > 0) & (apart <= MOST_SEAMS_INSIDE + 1))
    spans = _trim(ink_profile(ink), cuts[first], cuts[last])
    spans = spans[spans[:, 1] - spans[:, 0] <= WIDEST]
    return np.stack(np.divmod(np.unique(spans @ [1024, 1]), 1024), axis=1)


def _trim(profile: Floats, lefts: Floats, rights: Floats) -> Floats:
    """Drop the blank margins of each piece, and the pieces that are all blank."""
    columns = np.arange(len(profile))
    inside = profile * ((columns >= lefts[:, None]) & (columns <= rights[:, None]))
    peaks = inside.max(axis=1, keepdims=True)
    starts, ends = (
        inside > floor + MARGIN_LEVEL * (peaks - floor)
        for floor in (profile[lefts, None], profile[rights, None])
    )
    spans = np.stack([starts.argmax(axis=1), len(profile) - ends[:, ::-1].argmax(axis=1)], axis=1)
    trimmed: Floats = spans[(peaks[:, 0] > LEAST_INK) & starts.any(axis=1) & ends.any(axis=1)]
    return trimmed
