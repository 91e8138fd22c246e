"""From a picture in any form to BGR pixels, the way up and in the colours that a viewer shows."""

import io
import math
import os
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from pi_heif import register_heif_opener
from PIL import ImageFile, ImageOps, TiffImagePlugin

from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Image

MAX_BYTES = 256 * 2**20
MAX_PIXELS = 80_000_000
STRIP_PIXELS = 2**19
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM", "AVIF", "HEIF")

_JPEG_END = b"\xff\xd9"
_TIFF_STARTS = (b"II*\0", b"MM\0*")
_TO_BGR = {1: cv2.COLOR_GRAY2BGR, 4: cv2.COLOR_BGRA2BGR}

AnyImage = Image | str | os.PathLike[str] | bytes | bytearray | memoryview | PIL.Image.Image

register_heif_opener()


class ImageError(PlatewatchError):
    """A picture could not be read."""


class ImageTooLargeError(ImageError):
    """A picture was refused for its size, before being decoded."""


def as_bgr(image: AnyImage) -> Image:
    """It never changes what it is given."""
    if isinstance(image, np.ndarray):
        return _from_array(image)
    if isinstance(image, str | os.PathLike):
        return read_image(Path(image))
    if isinstance(image, bytes | bytearray | memoryview):
        return decode_image(bytes(image))
    if isinstance(image, PIL.Image.Image):
        return _from_array(_as_displayed(image.copy()))
    kind = "None, as cv2.imread gives for a bad path" if image is None else type(image).__name__
    raise ImageError(f"a picture is an array, a path, a file's bytes or a PIL image, not {kind}")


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
    try:
        return _decode(data, max_pixels)
    except PIL.Image.DecompressionBombError as error:
        raise ImageTooLargeError(f"{name}: more than {max_pixels / 1e6:g} megapixels") from error
    except PIL.UnidentifiedImageError as error:
        raise ImageError(f"{name}: not a picture ({', '.join(FORMATS)})") from error
    except Exception as error:  # the decoders raise errors of many classes
        raise ImageError(f"{name}: the picture is truncated or damaged ({error})") from error


def _decode(data: bytes, max_pixels: int) -> Image:
    if size := _size_of_deep_tiff(data):
        _check_size(size, max_pixels)
        return _decode_deep(data)
    with PIL.Image.open(io.BytesIO(data), formats=FORMATS) as picture:
        _check_size(picture.size, max_pixels)
        if _is_deep_colour_png(picture):
            return _decode_deep(data)
        try:
            return _as_displayed(picture)
        except OSError:
            if picture.format == "JPEG" and (whole := _without_its_end(data)) is not None:
                return whole
            raise


def _check_size(size: tuple[int, int], max_pixels: int) -> None:
    if size[0] * size[1] > max_pixels:
        raise PIL.Image.DecompressionBombError


def _without_its_end(jpeg: bytes) -> Image | None:
    """No pixel is missing if it makes no difference what stands before the end marker."""
    endings = (filler * 64 + _JPEG_END for filler in (b"\x00", b"\xaa"))
    one, other = (_as_displayed(PIL.Image.open(io.BytesIO(jpeg + end))) for end in endings)
    return one if np.array_equal(one, other) else None


def _size_of_deep_tiff(data: bytes) -> tuple[int, int] | None:
    """If it has more than 8 bits a sample. Pillow opens only some of those."""
    if not data.startswith(_TIFF_STARTS):
        return None
    tags, file = TiffImagePlugin.ImageFileDirectory_v2(data[:8]), io.BytesIO(data)
    file.seek(tags.next)
    tags.load(file)
    is_deep = max(tags.get(TiffImagePlugin.BITSPERSAMPLE, (1,))) > 8
    size = tags[TiffImagePlugin.IMAGEWIDTH], tags[TiffImagePlugin.IMAGELENGTH]
    return size if is_deep else None


def _is_deep_colour_png(picture: ImageFile.ImageFile) -> bool:
    """Pillow would keep the upper 8 bits, where a 10-bit camera has next to nothing."""
    return picture.format == "PNG" and picture.tile[0].args == "RGB;16B"


def _decode_deep(data: bytes) -> Image:
    samples = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if samples is None:
        raise ValueError("its samples can't be decoded")
    return _from_array(_as_8_bits(samples))


def _as_8_bits(samples: Image) -> Image:
    """Files don't say how many bits are used, so white is the power of two above the brightest."""
    levels = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    levels -= min(0, levels.min())
    white = 2.0 ** math.ceil(math.log2(levels.max() or 1))
    return cv2.convertScaleAbs(levels, alpha=255 / white)


def _from_array(pixels: Image) -> Image:
    if pixels.dtype != np.uint8:
        raise ImageError(f"an array's pixels must be uint8, from 0 to 255, not {pixels.dtype}")
    channels = pixels.shape[2] if pixels.ndim == 3 else int(pixels.ndim == 2)
    if channels not in (1, 3, 4) or not pixels.size:
        shapes = "(height, width), or (height, width, 3) as BGR, or with 4 as BGRA"
        raise ImageError(f"an array's shape must be {shapes}, not {pixels.shape}")
    pixels = np.ascontiguousarray(pixels)
    return pixels if channels == 3 else cv2.cvtColor(pixels, _TO_BGR[channels])


def _as_displayed(picture: PIL.Image.Image) -> Image:
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode.startswith(("I", "F")):  # Pillow would clip deep grey, not scale it
        return _from_array(_as_8_bits(np.asarray(picture)))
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
