"""Every accuracy figure of an engine, on real pictures and on plates drawn in unseen fonts."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Annotated

import numpy as np
import typer

from benchmarks.speed import SCENE_SETS
from platewatch.app.cli.console import print_table
from platewatch.app.evaluation.images import evaluate_images, score_image
from platewatch.app.evaluation.score import CONFIDENT, ImageScore
from platewatch.app.settings.recognition import RecognitionSettings
from platewatch.app.stills.recognition import build_recognizer
from platewatch.models.training.neural.materials import flat_paint, plate_artist
from platewatch.models.training.synthesis.camera import degrade
from platewatch.models.training.synthesis.mounting import mount
from platewatch.models.training.synthesis.placing import random_pose
from platewatch.models.training.synthesis.plates import WORLD, PlateArtist
from platewatch.pipeline.engines import EngineName
from platewatch.pipeline.geometry import Box
from platewatch.pipeline.labels import LabelledImage, LabelledPlate
from platewatch.pipeline.recognizer import Recognizer

GROUPS = {
    "Test scenes": [f"test/{name}" for name in SCENE_SETS],
    "Test crops": [f"test/{name}-crops" for name in ("us", "br", "cn-green")],
    "Latin letters": [
        f"world/{name}"
        for name in (
            "us-crops", "in-crops", "in-scenes", "id-crops", "id-rough-crops", "vn-crops",
            "vn-tiny-crops", "uz-crops",
        )
    ],
    "Other scripts": [
        *(f"world/{name}-crops" for name in ("kr", "ir", "eg", "tn", "th")), "world/sa-scenes"
    ],
    "Other scripts, small sets": ["world/jp-scenes", "world/ma-scenes"],
}  # fmt: skip
FIELD_SETS = (
    "dubai-logo", "german-gap", "nine-letters", "stacked-letters", "swiss-two-rows",
    "two-plates-hongkong",
)  # fmt: skip
HEADINGS = ("plates", "right", "strict", "wrong at 0.9", "no region: right", "wrong at 0.9")
DRAWN_PLATES = 300
UNSEEN_SCRIPT = "foreign-georgian"


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds test/, world/ and field/.")],
    unseen_fonts: Annotated[
        Path | None, typer.Option(help="Fonts that were kept out of training.")
    ] = None,
    engine: EngineName = EngineName.NEURAL,
    model_dir: Path | None = None,
) -> None:
    @cache
    def recognizer(*regions: str) -> Recognizer:
        settings = RecognitionSettings(engine=engine, regions=regions, model_dir=model_dir)
        return build_recognizer(settings)

    for title, names in GROUPS.items():
        rows = {}
        for name in (name for name in names if (data / name).exists()):
            hinted = evaluate_images(recognizer(Path(name).name[:2]), data / name)
            free = evaluate_images(recognizer(), data / name)
            shares = hinted.accuracy, hinted.strict_accuracy, _sure_and_wrong(hinted)
            rows[name] = [hinted.labelled, *shares, free.accuracy, _sure_and_wrong(free)]
        if not rows:
            continue
        rows["mean"] = ["", *map(fmean, list(zip(*rows.values(), strict=True))[1:])]
        cells = [
            [name, str(n), *(f"{s:.1%}" for s in shares)] for name, (n, *shares) in rows.items()
        ]
        print_table([title, *HEADINGS], cells)
        print()

    for name in (name for name in FIELD_SETS if (data / "field" / name).exists()):
        score = evaluate_images(recognizer(), data / "field" / name)
        print(f"field/{name}: {score.right} of {score.labelled} right")
    if (folder := data / "test" / "no-plates").exists():
        no_plates = evaluate_images(recognizer(), folder)
        print(f"{no_plates.frames} pictures with no plate: {no_plates.unlabelled_reads} reads")
    if not unseen_fonts:
        return
    artist = plate_artist([unseen_fonts])
    for title, region, row_count in (
        ("Invented layouts, one row", WORLD, 1),
        ("Invented layouts, two rows", WORLD, 2),
        ("A script kept out of training", UNSEEN_SCRIPT, None),
    ):
        score = ImageScore.total(_drawn_scores(recognizer(), artist, region, row_count))
        wrong = _sure_and_wrong(score)
        print(f"{title}: {score.accuracy:.1%} right, {wrong:.1%} wrong at {CONFIDENT}")


def _sure_and_wrong(score: ImageScore) -> float:
    return (score.confident_reads - score.confident_right) / score.labelled


def _drawn_scores(
    recognizer: Recognizer, artist: PlateArtist, region: str, rows: int | None
) -> Iterator[ImageScore]:
    """Worn plates 90 to 180 px wide on bare paint, turned in space and mildly degraded."""
    rng = Random(0)
    for index in range(DRAWN_PLATES):
        plate = artist.draw(rng, region, rows=rows, worn=True)
        height, width = plate.image.shape[:2]
        corners = random_pose(rng, width / height, rng.uniform(90, 180)) + np.array([240, 180])
        scene = flat_paint(rng, (480, 360))
        mount(scene, plate.image, corners, artist.case, rng)
        box = Box.around(corners)
        label = LabelledPlate(
            box=(box.x, box.y, box.width, box.height), text=plate.text or "unread"
        )
        reads = recognizer.recognize(degrade(scene, rng, severity=0.5))
        yield score_image(LabelledImage(Path(str(index)), (label,)), reads, [])


if __name__ == "__main__":
    typer.run(main)
