"""From a picture file to BGR pixels, the way up and in the colours that a viewer shows."""

import io
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageOps

from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Image

MAX_BYTES = 256 * 2**20
MAX_PIXELS = 80_000_000
STRIP_PIXELS = 2**19
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM", "AVIF")


class ImageError(PlatewatchError):
    """A picture could not be read."""


class ImageTooLargeError(ImageError):
    """A picture was refused for its size, before being decoded."""


def read_image(path: Path) -> Image:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ImageError(f"{path}: {error.strerror}") from error
    if len(data) > MAX_BYTES:
        raise ImageTooLargeError(f"{path}: larger than {MAX_BYTES >> 20} MiB")
    return decode_image(data, str(path))


def decode_image(data: bytes, name: str = "image", max_pixels: int = MAX_PIXELS) -> Image:
    """`name` starts the message of any error."""
    if not data:
        raise ImageError(f"{name}: the file is empty")
    too_large = ImageTooLargeError(f"{name}: more than {max_pixels / 1e6:g} megapixels")
    try:
        with PIL.Image.open(io.BytesIO(data), formats=FORMATS) as picture:
            if picture.width * picture.height <= max_pixels:
                return _as_displayed(picture)
    except PIL.Image.DecompressionBombError as error:
        raise too_large from error
    except PIL.UnidentifiedImageError as error:
        raise ImageError(f"{name}: not a picture ({', '.join(FORMATS)})") from error
    except Exception as error:  # Pillow's decoders raise errors of many classes
        raise ImageError(f"{name}: the picture is truncated or damaged ({error})") from error
    raise too_large


def _as_displayed(picture: PIL.Image.Image) -> Image:
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode.startswith("I"):  # Pillow would clip 16-bit grey, not scale it
        picture = PIL.Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        page = PIL.Image.new("RGBA", picture.size, "white")
        picture = PIL.Image.alpha_composite(page, picture.convert("RGBA"))
    if picture.mode != "RGB":
        picture = picture.convert("RGB")
    return _to_bgr(picture)


def _to_bgr(picture: PIL.Image.Image) -> Image:
    """In strips, since Pillow makes two whole copies on the way to an array."""
    width, height = picture.size
    pixels = np.empty((height, width, 3), np.uint8)
    step = max(1, STRIP_PIXELS // width)
    for top in range(0, height, step):
        strip = picture.crop((0, top, width, min(top + step, height))).tobytes("raw", "BGR")
        pixels[top : top + step] = np.frombuffer(strip, np.uint8).reshape(-1, width, 3)
    return pixels
