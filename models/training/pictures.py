"""Opens the pictures of labelled folders."""

from pathlib import Path

import cv2
import numpy as np

from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Image


def open_picture(path: Path) -> Image:
    try:
        encoded = np.fromfile(path, np.uint8)
    except OSError as error:
        raise PlatewatchError(f"{path}: {error.strerror}") from error
    if not encoded.size or (picture := cv2.imdecode(encoded, cv2.IMREAD_COLOR)) is None:
        raise PlatewatchError(f"{path}: not a picture")
    return picture
