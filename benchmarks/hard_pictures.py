"""The test scenes made small, turned, dark and smeared, and read with no region."""

from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Annotated

import cv2
import numpy as np
import typer

from benchmarks.speed import SCENE_SETS
from platewatch.app.cli.console import print_table
from platewatch.app.evaluation.images import score_image
from platewatch.app.evaluation.score import ImageScore
from platewatch.app.settings.recognition import RecognitionSettings
from platewatch.app.stills.images import read_image
from platewatch.app.stills.recognition import build_recognizer
from platewatch.pipeline.geometry import Box, Image
from platewatch.pipeline.labels import LabelledImage, LabelledPlate, read_labelled_images
from platewatch.pipeline.recognizer import Recognizer

Harm = Callable[[Image, Box], tuple[Image, Box]]


def shrunk(image: Image, plate: Box) -> tuple[Image, Box]:
    """The frame keeps its size, so the car is far away and not the picture small."""
    scale = 40 / plate.width
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    below, beside = np.subtract(image.shape, small.shape)[:2].clip(0).tolist()
    padded = cv2.copyMakeBorder(small, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=(110,) * 3)
    _, jpeg = cv2.imencode(".jpg", padded, [cv2.IMWRITE_JPEG_QUALITY, 75])
    return cv2.imdecode(jpeg, cv2.IMREAD_COLOR), Box.around(plate.corners * scale)


def turned(image: Image, plate: Box) -> tuple[Image, Box]:
    """About the plate, one way or the other."""
    matrix = cv2.getRotationMatrix2D(plate.centre, 45 if int(plate.x) % 2 else -45, 1)
    corners = cv2.transform(plate.corners[None], matrix)[0]
    return cv2.warpAffine(image, matrix, image.shape[1::-1]), Box.around(corners)


def darkened(image: Image, plate: Box) -> tuple[Image, Box]:
    noise = np.random.default_rng(0).normal(0, 6, image.shape)
    return (image * 0.15 + noise).clip(0, 255).round().astype(np.uint8), plate


def smeared(image: Image, plate: Box) -> tuple[Image, Box]:
    return cv2.blur(image, (round(0.07 * plate.width), 1)), plate


HARMS: dict[str, Harm] = {
    "shrunk to a 40 px plate, JPEG 75": shrunk,
    "turned 45 degrees": turned,
    "15% of the light, noise of 6 levels": darkened,
    "smeared by 7% of the plate's width": smeared,
}


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds test/.")],
    model_dir: Path | None = None,
) -> None:
    recognizer = build_recognizer(RecognitionSettings(model_dir=model_dir))
    names = [name for name in SCENE_SETS if (data / "test" / name).exists()]
    sets = [read_labelled_images(data / "test" / name) for name in names]
    rows = []
    for name, harm in HARMS.items():
        scores = [ImageScore.total(_score(recognizer, i, harm) for i in images) for images in sets]
        right = [score.right / score.labelled for score in scores]
        sure_and_wrong = fmean((s.confident_reads - s.confident_right) / s.labelled for s in scores)
        rows.append([name, *(f"{share:.1%}" for share in [*right, fmean(right), sure_and_wrong])])
    print_table(["right", *names, "mean", "wrong at 0.9"], rows)


def _score(recognizer: Recognizer, labelled: LabelledImage, harm: Harm) -> ImageScore:
    """On its first plate that has a text."""
    plate = next((plate for plate in labelled.plates if plate.text), None)
    if not plate or not plate.box:
        return ImageScore()
    image, box = harm(read_image(labelled.path), Box(*plate.box))
    moved = LabelledPlate(box=(box.x, box.y, box.width, box.height), text=plate.text)
    return score_image(LabelledImage(labelled.path, (moved,)), recognizer.recognize(image), [])


if __name__ == "__main__":
    typer.run(main)
