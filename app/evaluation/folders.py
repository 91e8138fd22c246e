"""Finds the labelled sets in a folder, and scores each as what its labels say it is."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from app.batch import map_in_order
from app.evaluation.images import evaluate_image
from app.evaluation.score import ImageScore, Score
from app.recognition import build_recognizer
from app.settings.root import Settings
from pipeline.errors import PlatewatchError
from pipeline.labels import LABELS_FILE, read_labelled_images

Track = Callable[[Iterable[Any], int], Iterable[Any]]
"""Passes on a known number of items, showing progress."""


def labelled_sets(folder: Path) -> list[Path]:
    """The folder itself if it has labels, or else its labelled subfolders."""
    subfolders = sorted(labels.parent for labels in folder.glob(f"*/{LABELS_FILE}"))
    return [folder] if (folder / LABELS_FILE).exists() or not subfolders else subfolders


def evaluate_set(folder: Path, settings: Settings, track: Track) -> Score:
    images = read_labelled_images(folder)
    if not images:
        raise PlatewatchError(f"{folder / LABELS_FILE}: the file is empty")
    work = partial(evaluate_image, build_recognizer(settings))
    return ImageScore.total(track(map_in_order(work, images, settings.workers), len(images)))
