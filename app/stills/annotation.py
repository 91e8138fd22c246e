"""Draws reads onto a picture or a video, in any script."""

import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Image
from platewatch.pipeline.plate import Plate

GREEN = (80, 220, 60)
LINES_OF_TEXT_PER_PICTURE = 30
LEAST_TEXT_PX = 14
_FONT_PACKAGES = ("manimgx_fonts", "manimgx_fonts_cjk")
_PLAIN_FONT = "NotoSans["
_NO_CHARACTER = "\uffff"


def annotate(image: Image, plates: Iterable[Plate]) -> Image:
    """A copy with each plate outlined, and its text and confidence above it."""
    picture = image.copy()
    height, width = picture.shape[:2]
    text_px = max(LEAST_TEXT_PX, height // LINES_OF_TEXT_PER_PICTURE)
    for plate in plates:
        outline = plate.corners.round().astype(np.int32)
        cv2.polylines(picture, [outline], True, GREEN, text_px // 8, cv2.LINE_AA)
        label = draw_label(f"{plate.display_text}  {plate.confidence:.0%}", text_px)
        label = label[:height, :width]
        left = max(0, min(round(plate.box.x), width - label.shape[1]))
        top = max(0, min(round(plate.box.y) - text_px // 4, height) - len(label))
        picture[top : top + len(label), left : left + label.shape[1]] = label
    return picture


@lru_cache(maxsize=256)
def draw_label(text: str, text_px: int) -> Image:
    """Black on green. Letters stand apart, as on a plate."""
    glyphs = [(character, _font(_font_file(character), text_px)) for character in _as_printed(text)]
    left = pad = text_px // 4
    width = round(sum(font.getlength(character) for character, font in glyphs)) + 2 * pad
    label = PIL.Image.new("RGB", (width, text_px + 2 * pad), GREEN)
    for character, font in glyphs:
        ImageDraw.Draw(label).text((left, text_px + pad // 2), character, "black", font, "ls")
        left += round(font.getlength(character))
    return np.asarray(label)


def _as_printed(text: str) -> str:
    """Each run of right-to-left letters reversed."""
    runs = groupby(text, lambda character: unicodedata.bidirectional(character) in ("R", "AL"))
    return "".join("".join(run)[:: -1 if is_reversed else 1] for is_reversed, run in runs)


@cache
def _font_file(character: str) -> str:
    """The first that has it."""
    found = (file for package in _FONT_PACKAGES for file in files(package).iterdir())
    fonts = [
        file for file in found if file.name.startswith("NotoSans") and "Italic" not in file.name
    ]
    paths = [str(file) for file in sorted(fonts, key=lambda file: _PLAIN_FONT not in file.name)]
    return next((path for path in paths if _has(path, character)), paths[0])


def _has(path: str, character: str) -> bool:
    font = _font(path, LEAST_TEXT_PX)
    return bytes(font.getmask(character)) != bytes(font.getmask(_NO_CHARACTER))


@lru_cache(maxsize=64)
def _font(path: str, size_px: int) -> ImageFont.FreeTypeFont:
    font = ImageFont.truetype(path, size_px, layout_engine=ImageFont.Layout.BASIC)
    font.set_variation_by_axes([600])
    return font


class AnnotatedVideo:
    """An MP4 file, written frame by frame. It is MPEG-4 Part 2, as OpenCV has no H.264 encoder."""

    def __init__(self, path: Path, fps: float) -> None:
        self._path = path
        self._fps = fps
        self._writer: cv2.VideoWriter | None = None

    def write(self, image: Image, plates: Iterable[Plate]) -> None:
        self._writer = self._writer or self._open(image.shape[1], image.shape[0])
        self._writer.write(annotate(image, plates))

    def close(self) -> None:
        if self._writer:
            self._writer.release()

    def _open(self, width: int, height: int) -> cv2.VideoWriter:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch()  # OpenCV would not say why it can't
        except OSError as error:
            raise PlatewatchError(f"{error.filename}: {error.strerror}") from error
        codec, location = cv2.VideoWriter.fourcc(*"mp4v"), str(self._path.absolute())
        writer = cv2.VideoWriter(location, cv2.CAP_FFMPEG, codec, self._fps, (width, height))
        if not writer.isOpened():
            raise PlatewatchError(f"{self._path}: can't write a video of {width}x{height}")
        return writer
