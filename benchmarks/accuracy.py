"""Every accuracy figure of an engine: scenes with and without a region, crops, and two rows."""

from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Annotated

import numpy as np
import typer

from benchmarks.speed import SCENE_SETS
from platewatch.app.cli.console import print_table
from platewatch.app.evaluation.images import evaluate_images, score_image
from platewatch.app.evaluation.score import ImageScore, summary_table
from platewatch.app.settings.recognition import RecognitionSettings
from platewatch.app.stills.recognition import build_recognizer
from platewatch.models.training.neural.studio import Studio
from platewatch.models.training.synthesis.camera import degrade
from platewatch.models.training.synthesis.mounting import mount
from platewatch.models.training.synthesis.placing import random_pose
from platewatch.models.training.synthesis.plates import PlateArtist
from platewatch.models.training.synthesis.typefaces import Typeface, load_typefaces
from platewatch.pipeline.engines import EngineName
from platewatch.pipeline.geometry import Box
from platewatch.pipeline.labels import LabelledImage, LabelledPlate
from platewatch.pipeline.recognizer import Recognizer

CROP_SETS = {"us-crops": "us", "br-crops": "br", "cn-green-crops": "cn"}
TWO_ROW_REGIONS = ("gb", "de", "it", "ru", "br", "in", "world")
TWO_ROW_PLATES = 500


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds test/.")],
    unseen_fonts: Annotated[Path, typer.Option(help="Fonts that were kept out of training.")],
    engine: EngineName = EngineName.NEURAL,
    model_dir: Path | None = None,
) -> None:
    def recognizer(*regions: str) -> Recognizer:
        return build_recognizer(
            RecognitionSettings(engine=engine, regions=regions, model_dir=model_dir)
        )

    def score(name: str, *regions: str) -> ImageScore:
        return evaluate_images(recognizer(*regions), data / "test" / name)

    two_rows = _two_row_scores(recognizer(), load_typefaces([unseen_fonts]))
    tables = {
        "Scenes, with --region": {name: score(name, name) for name in SCENE_SETS},
        "Scenes, with no region": {name: score(name) for name in SCENE_SETS},
        "Crops, with --region": {name: score(name, region) for name, region in CROP_SETS.items()},
        "No plates": {"no-plates": score("no-plates")},
        "Two rows, synthetic, in unseen fonts": {"two-row": ImageScore.total(two_rows)},
    }
    for title, scores in tables.items():
        print(f"\n{title}")
        print_table(*summary_table(scores))


def _two_row_scores(recognizer: Recognizer, fonts: list[Typeface]) -> Iterator[ImageScore]:
    """Worn plates 80 to 160 px wide, turned in space, degraded half as much as in training."""
    rng, studio = Random(0), Studio(PlateArtist(), photos=[])
    for index in range(TWO_ROW_PLATES):
        region, font = rng.choice(TWO_ROW_REGIONS), rng.choice(fonts)
        plate = studio.artist.draw(rng, region, rows=2, worn=True, typeface=font)
        height, width = plate.image.shape[:2]
        corners = random_pose(rng, width / height, rng.uniform(80, 160)) + np.array([360, 288])
        scene = studio.backdrop(rng, (720, 576))
        mount(scene, plate.image, corners, studio.artist.case, rng)
        box = Box.around(corners)
        label = LabelledPlate(box=(box.x, box.y, box.width, box.height), text=plate.text)
        reads = recognizer.recognize(degrade(scene, rng, severity=0.5))
        yield score_image(LabelledImage(Path(str(index)), (label,)), reads, [r.box for r in reads])


if __name__ == "__main__":
    typer.run(main)
