"""Trains the shipped models: `python -m platewatch.models.training.classic.shipped --help`."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from random import Random
from typing import Annotated

import cv2
import numpy as np
import typer
from numpy.random import Generator
from rich.progress import track

from platewatch.models.training.classic.characters import fit_characters, hardest
from platewatch.models.training.classic.confidence import fit_confidence, trials
from platewatch.models.training.classic.detector import train_detector
from platewatch.models.training.classic.harvest import harvest_drawn, harvest_real
from platewatch.models.training.classic.samples import Samples
from platewatch.models.training.classic.scenes import (
    BoxedScene,
    cropped,
    is_scene,
    rescaled,
    staged,
    tilted,
)
from platewatch.models.training.classic.specimens import Specimen, drawn_specimen, real_specimens
from platewatch.models.training.neural.photos import split_labels
from platewatch.models.training.pictures import open_picture
from platewatch.models.training.synthesis.plates import PlateArtist
from platewatch.models.training.synthesis.typefaces import TypeCase, load_typefaces
from platewatch.pipeline.classic.characters import CharacterModel
from platewatch.pipeline.classic.confidence import Confidence
from platewatch.pipeline.classic.detector import ClassicDetector
from platewatch.pipeline.classic.machines import (
    CHARACTERS_FILE,
    CONFIDENCE_FILE,
    DETECTOR_FILE,
    load_model,
    save_model,
)
from platewatch.pipeline.labels import LabelledImage

VARIATIONS = ((cropped, 0.1), (tilted, 0.3))
STAGED_SCENES = 1500
DRAWN_PLATES = 16_000
TRIAL_PLATES = 1200
STROKE_FACES = 40
RUSSIAN_SHARE = 0.15
"""Besides their usual share: few real ones are free to use, and their layout is the hardest."""
MOST_WITH_ONE_INITIAL = 500
"""Most of the Chinese photos come from one province, and would swamp the rest."""
FIRST_VECTORS = 1200
VECTORS = 3200


class Part(StrEnum):
    DETECTOR = "detector"
    CHARACTERS = "characters"
    CONFIDENCE = "confidence"


@dataclass(frozen=True, slots=True)
class Trainer:
    photos: Sequence[LabelledImage]
    artist: PlateArtist
    rng: Random
    shuffler: Generator

    def detector(self) -> ClassicDetector:
        photos = [photo for photo in self._varied() if is_scene(photo)]
        real = (rescaled(photo, self.rng) for photo in track(photos, "Photos"))
        backdrops = track(self.rng.choices(photos, k=STAGED_SCENES), "Drawn scenes")
        drawn = (staged(photo, self.artist, self.rng) for photo in backdrops)
        scenes = []
        for image, plates in itertools.chain(real, drawn):
            scenes.append(BoxedScene.of(image, plates))
            for vary, share in VARIATIONS:
                if plates and self.rng.random() < share:
                    scenes.append(BoxedScene.of(*vary(image, plates, self.rng)))
        return train_detector(scenes, self.shuffler)

    def characters(self) -> CharacterModel:
        """A model of drawn plates alone aligns the real ones, and shows which pieces are hard."""
        plates = track(self._drawn(DRAWN_PLATES), "Drawn plates", DRAWN_PLATES)
        drawn = Samples.join(part for plate in plates for part in harvest_drawn(plate, self.rng))
        first = fit_characters(
            drawn.at_most(1200, 30_000, self.shuffler), FIRST_VECTORS, self.shuffler
        )
        plates = real_specimens(track(self._varied(), "Real plates"), self.rng)
        real = Samples.join(part for p in plates for part in harvest_real(p, first, self.rng))
        mixed = Samples.join(
            [
                hardest(drawn, first, 4000, 65_000, self.shuffler),
                hardest(real, first, 1200, 22_000, self.shuffler),
            ]
        )
        return fit_characters(mixed, VECTORS, self.shuffler)

    def confidence(self, model_dir: Path) -> Confidence:
        detector = load_model(ClassicDetector, DETECTOR_FILE, model_dir)
        specimens = trials(
            self.photos, self._drawn(TRIAL_PLATES), detector, self.artist.case, self.rng
        )
        return fit_confidence(specimens, load_model(CharacterModel, CHARACTERS_FILE, model_dir))

    def _varied(self) -> list[LabelledImage]:
        by_initial = defaultdict(list)
        for photo in self.rng.sample(self.photos, len(self.photos)):
            initial = next((plate.text[0] for plate in photo.plates if plate.text), None)
            by_initial[photo.path.parent, initial or photo.path].append(photo)
        return [photo for alike in by_initial.values() for photo in alike[:MOST_WITH_ONE_INITIAL]]

    def _drawn(self, count: int) -> Iterator[Specimen]:
        scenes = [photo for photo in self.photos if is_scene(photo)]
        empty = [photo for photo in scenes if not photo.plates] or scenes
        backdrops = [open_picture(photo.path) for photo in empty[:200]]
        for _ in range(count):
            region = "ru" if self.rng.random() < RUSSIAN_SHARE else None
            yield drawn_specimen(self.artist, backdrops, self.rng, region)


def main(
    folders: Annotated[list[Path], typer.Argument(help="Labelled folders.")],
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    fonts: Annotated[list[Path], typer.Option(help="Fonts to draw plates in.")],
    part: Annotated[list[Part] | None, typer.Option(help="What to train: all by default.")] = None,
    seed: int = 0,
) -> None:
    cv2.setNumThreads(1)
    training, held_out = split_labels(folders)
    artist = PlateArtist(TypeCase(load_typefaces(fonts), STROKE_FACES, seed=seed))

    def trainer(photos: Sequence[LabelledImage], seed: int) -> Trainer:
        return Trainer(photos, artist, Random(seed), np.random.default_rng(seed))

    parts = part or list(Part)
    if Part.DETECTOR in parts:
        save_model(trainer(training, seed).detector(), DETECTOR_FILE, out)
    if Part.CHARACTERS in parts:
        save_model(trainer(training, seed).characters(), CHARACTERS_FILE, out)
    if Part.CONFIDENCE in parts:
        save_model(trainer(held_out, seed + 1).confidence(out), CONFIDENCE_FILE, out)


if __name__ == "__main__":
    typer.run(main)
