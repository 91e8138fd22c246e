"""What a connected camera can still get wrong, and what to change, in plain words."""

import math
from collections import deque

import cv2
import numpy as np

from platewatch.app.cameras.messages import PictureFault
from platewatch.pipeline.geometry import Image
from platewatch.pipeline.video.passes import Reason

SAMPLE_EVERY_S = 1
SAMPLE_SIZE = (96, 72)
BLACK_SAMPLES = 3
FROZEN_SAMPLES = 10
BLACK_LEVEL = 24
MAX_LIT_SHARE = 0.02
"""A clock and a camera's name may still show on a black picture."""
LEAST_REPEATED_SHARE = 0.3
KEY_FRAME_CHANGE = 2
"""Grey levels, on average."""
GOOD_WIDTH_PX = 80

ADVICE: dict[Reason | PictureFault, str] = {
    Reason.TOO_SMALL: (
        f"Plates are too small. Aim for {GOOD_WIDTH_PX} px wide or more: zoom in, move the camera "
        "closer, or use its main stream rather than its substream."
    ),
    Reason.BLURRED: (
        "Plates are blurred. Set the shutter to 1/500 s or faster, focus where vehicles pass, "
        "lower the noise reduction, and add light at night."
    ),
    Reason.CUT_OFF: (
        "Plates are cut off by the edge of the picture. Aim the camera at the middle of the lane, "
        "or zoom out a little."
    ),
    Reason.OUTSIDE_ZONES: "The plate never entered a zone. If it should count, enlarge a zone.",
    Reason.WRONG_DIRECTION: (
        "The vehicle went against this camera's direction. If it should count, clear the direction."
    ),
    Reason.MASKED: "The plate is under a mask. If it should count, make the mask smaller.",
    Reason.MIRRORED: (
        "The plate reads only in a mirror. If all do, turn off the camera's mirroring or set flip. "
        "A reflection in glass or water needs no change."
    ),
    Reason.NO_VEHICLE: (
        "This is on no vehicle, like a sign or the camera's caption. A mask over it saves the work."
    ),
    Reason.TOO_BRIEF: (
        "The plate was in view too briefly. Raise the frame rate, or aim along the lane rather "
        "than across it."
    ),
    Reason.UNSURE: (
        "The characters were unclear. Set your region, keep the camera within 30 degrees of "
        "head-on, raise the bit rate, and lower the exposure if plates glare."
    ),
    PictureFault.BLACK: "The picture is black. Check the lens cover, the light and privacy mode.",
    PictureFault.FROZEN: "The picture does not change. Restart the camera or its recorder.",
}
NO_PLATES = "No plate was read. If no vehicle was in view, check again while one is."
MIRRORED = "the picture is mirrored: set flip, or turn mirroring off in the camera"
LOW_RATE = "The frame rate suits only vehicles that stop. For moving ones, set 10 fps or more."


class PictureHealth:
    """Judges by one small sample of the picture a second."""

    def __init__(self, samples: int = FROZEN_SAMPLES) -> None:
        self.fault: PictureFault | None = None
        self._changes: deque[float] = deque(maxlen=samples)
        self._dark_samples = 0
        self._sample: Image | None = None
        self._sampled_s = -math.inf

    def observe(self, image: Image, time_s: float) -> None:
        if abs(time_s - self._sampled_s) < SAMPLE_EVERY_S:
            return
        # Single pixels, as averaging would smooth away the noise that shows a picture is live.
        sample = cv2.resize(image, SAMPLE_SIZE, interpolation=cv2.INTER_NEAREST)
        is_dark = np.count_nonzero(sample > BLACK_LEVEL) <= MAX_LIT_SHARE * sample.size
        self._dark_samples = self._dark_samples + 1 if is_dark else 0
        if self._sample is not None:
            self._changes.append(cv2.norm(sample, self._sample, cv2.NORM_L1) / sample.size)
        self._sample, self._sampled_s = sample, time_s
        self.fault = self._judge()

    def _judge(self) -> PictureFault | None:
        if self._dark_samples >= BLACK_SAMPLES:
            return PictureFault.BLACK
        # Even a frozen picture comes out of its encoder a little changed at each key frame.
        changes = self._changes
        repeats = changes.count(0) >= LEAST_REPEATED_SHARE * len(changes)
        is_frozen = len(changes) == changes.maxlen and repeats and max(changes) < KEY_FRAME_CHANGE
        return PictureFault.FROZEN if is_frozen else None
