"""What a connected camera can still get wrong: its rate, and a black or frozen picture."""

import cv2
import numpy as np

from app.cameras.messages import PictureFault
from pipeline.geometry import Image

RATE_WINDOW_S = 2
SAMPLE_EVERY_S = 1
SAMPLE_SIZE = (96, 72)
BLACK_AFTER_S = 3
FROZEN_AFTER_S = 10
BLACK_LEVEL = 24
MAX_LIT_SHARE = 0.02
"""A clock and a camera's name may still show on a black picture."""
MAX_FROZEN_CHANGE = 0.1
"""Grey levels, on average. Sensor noise alone changes a live picture more."""


class RateMeter:
    """Frames a second, over the last window."""

    def __init__(self) -> None:
        self.fps = 0.0
        self._start_s: float | None = None
        self._frames = 0

    def count(self, time_s: float) -> None:
        self._frames += 1
        if self._start_s is None or time_s < self._start_s:
            self._start_s, self._frames = time_s, 0
        elif time_s - self._start_s >= RATE_WINDOW_S:
            self.fps = self._frames / (time_s - self._start_s)
            self._start_s, self._frames = time_s, 0


class PictureHealth:
    def __init__(self, patience_s: float = FROZEN_AFTER_S) -> None:
        self.fault: PictureFault | None = None
        self._patience_s = patience_s
        self._sample: Image | None = None
        self._sampled_s = self._lit_s = self._changed_s = 0.0

    def observe(self, image: Image, time_s: float) -> None:
        if self._sample is not None and abs(time_s - self._sampled_s) < SAMPLE_EVERY_S:
            return
        # Single pixels, as averaging would smooth away the noise that shows a picture is live.
        sample = cv2.resize(image, SAMPLE_SIZE, interpolation=cv2.INTER_NEAREST)
        if (
            self._sample is None
            or np.count_nonzero(sample > BLACK_LEVEL) > MAX_LIT_SHARE * sample.size
        ):
            self._lit_s = time_s
        if (
            self._sample is None
            or cv2.norm(sample, self._sample, cv2.NORM_L1) > MAX_FROZEN_CHANGE * sample.size
        ):
            self._changed_s = time_s
        self._sample, self._sampled_s = sample, time_s
        self.fault = self._fault_at(time_s)

    def _fault_at(self, time_s: float) -> PictureFault | None:
        if time_s - self._lit_s >= min(BLACK_AFTER_S, self._patience_s):
            return PictureFault.BLACK
        return PictureFault.FROZEN if time_s - self._changed_s >= self._patience_s else None
