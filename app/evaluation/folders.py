"""Finds the labelled sets in a folder, and scores each as what its labels say it is."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from platewatch.app.evaluation.images import evaluate_image
from platewatch.app.evaluation.score import ImageScore, Score, VideoScore
from platewatch.app.evaluation.video import evaluate_clips
from platewatch.app.settings.root import Settings
from platewatch.app.stills.batch import map_in_order
from platewatch.app.stills.recognition import build_recognizer
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.labels import LABELS_FILE, read_label_lines, read_labelled_images

Track = Callable[[Iterable[Any], int], Iterable[Any]]
"""Passes on a known number of items, showing progress."""


class _AnyLine(BaseModel):
    clip: str | None = None


def labelled_sets(folder: Path) -> list[Path]:
    """The folder itself if it has labels, or else its labelled subfolders."""
    subfolders = sorted(labels.parent for labels in folder.glob(f"*/{LABELS_FILE}"))
    return [folder] if (folder / LABELS_FILE).exists() or not subfolders else subfolders


def evaluate_set(folder: Path, settings: Settings, track: Track) -> Score:
    lines = read_label_lines(folder, _AnyLine)
    if not lines:
        raise PlatewatchError(f"{folder / LABELS_FILE}: the file is empty")
    recognizer = build_recognizer(settings)
    if lines[0].clip is None:
        images = read_labelled_images(folder)
        scores = map_in_order(partial(evaluate_image, recognizer), images, settings.workers)
        return ImageScore.total(track(scores, len(lines)))
    return VideoScore.total(track(evaluate_clips(recognizer, folder, settings), len(lines)))
