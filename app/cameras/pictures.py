"""Pictures as they leave a worker."""

import cv2

from app.cameras.messages import Jpegs
from pipeline.geometry import Image
from pipeline.video.passes import Pictures

PLATE_QUALITY = 92
FRAME_QUALITY = 80
PREVIEW_QUALITY = 75
MAX_PREVIEW_WIDTH = 1280


def encode_pictures(pictures: Pictures) -> Jpegs:
    return Jpegs(encode_plate(pictures.plate), _encode(pictures.frame, FRAME_QUALITY))


def encode_plate(image: Image) -> bytes:
    return _encode(image, PLATE_QUALITY)


def encode_preview(image: Image) -> bytes:
    # Averaging by a whole factor is several times quicker than by any other.
    factor = -(-image.shape[1] // MAX_PREVIEW_WIDTH)
    if factor > 1:
        image = cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    return _encode(image, PREVIEW_QUALITY)


def _encode(image: Image, quality: int) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
