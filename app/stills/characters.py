"""Reads a folder of pictures of single characters, for `platewatch train classic`."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from platewatch.app.stills.batch import images_under
from platewatch.app.stills.images import read_image
from platewatch.pipeline.alphabet import normalise
from platewatch.pipeline.classic.regions import to_grey
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Image

MOST_CHARACTERS = 300


def read_character_pictures(folder: Path) -> dict[str, list[Image]]:
    pictures: dict[str, list[Image]] = defaultdict(list)
    for path in images_under(folder, _refuse):
        character, is_strip = _character_of(path, folder)
        grey = to_grey(read_image(path))
        if grey.min() == grey.max():
            raise PlatewatchError(f"{path}: the picture is blank")
        squares, remainder = divmod(grey.shape[1], len(grey))
        if squares > 1 and (remainder or not is_strip):
            raise PlatewatchError(f"{path}: too wide for one character, and not a strip of squares")
        pictures[character] += np.hsplit(grey, max(squares, 1))
    if not pictures:
        raise PlatewatchError(f"{folder}: the folder holds no pictures")
    if len(pictures) > MOST_CHARACTERS:
        raise PlatewatchError(f"{folder}: more than {MOST_CHARACTERS} different characters")
    return pictures


def _character_of(path: Path, folder: Path) -> tuple[str, bool]:
    """The character that a file shows, and whether the file may be a strip of samples."""
    in_folder = normalise(path.parent.name) if path.parent != folder else ""
    if len(in_folder) == 1:
        return in_folder, False
    first_word = path.stem.replace("_", " ").replace("-", " ").partition(" ")[0]
    if len(character := normalise(first_word)) != 1:
        raise PlatewatchError(f"{path}: name its character, as in A/{path.name} or A_{path.name}")
    return character, first_word == path.stem


def _refuse(error: OSError) -> None:
    raise PlatewatchError(f"{error.filename}: {error.strerror}")
