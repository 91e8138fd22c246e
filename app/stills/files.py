"""Reads picture files, and saves the pictures that show how."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2

from platewatch.app.stills.annotation import annotate
from platewatch.app.stills.images import read_image
from platewatch.app.stills.recognition import Recognition, find_plates, recognize_timed
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Image
from platewatch.pipeline.recognizer import Recognizer


@dataclass(frozen=True, slots=True)
class FileReader:
    recognizer: Recognizer
    crop: bool
    vehicle: bool
    root: Path
    """Saved pictures keep their path below this folder, so that equal names do not collide."""
    annotated_dir: Path | None
    stages_dir: Path | None

    def read(self, path: Path) -> Recognition | PlatewatchError:
        """An error is returned, not raised, as it concerns this file alone."""
        find = partial(find_plates, self.recognizer, crop=self.crop, vehicle=self.vehicle)
        try:
            image = read_image(path)
            found = recognize_timed(find, image, _printable(path))
            self._save_pictures(path, image, found)
        except PlatewatchError as error:
            return error
        return found

    def _save_pictures(self, path: Path, image: Image, found: Recognition) -> None:
        if self.annotated_dir:
            target = self.annotated_dir / f"{self._name(path)}.plates.jpg"
            _save(target, annotate(image, found.plates))
        if self.stages_dir:
            from platewatch.pipeline.classic.stages import stage_pictures

            for stage, picture in stage_pictures(self.recognizer.engine, image):
                _save(self.stages_dir / f"{self._name(path)}.{stage}.png", picture)

    def _name(self, path: Path) -> Path:
        return _real_path(path).relative_to(self.root)


def shared_folder(paths: Iterable[Path]) -> Path:
    """The deepest folder that holds all of some files."""
    return Path(os.path.commonpath([_real_path(path).parent for path in paths]))


def _real_path(path: Path) -> Path:
    return path.parent.resolve() / path.name


def _printable(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


def _save(path: Path, picture: Image) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cv2.imencode(path.suffix, picture)[1].tobytes())
    except OSError as error:
        raise PlatewatchError(f"{error.filename or path}: {error.strerror}") from error
