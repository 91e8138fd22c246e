"""Whether a model that a site trained reads better than the shipped one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from platewatch.app.evaluation.images import evaluate_image
from platewatch.app.evaluation.score import ImageScore
from platewatch.app.settings.recognition import RecognitionSettings
from platewatch.app.stills.recognition import build_recognizer
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.geometry import Image
from platewatch.pipeline.labels import LabelledImage
from platewatch.pipeline.recognizer import Recognizer

FEWEST_CARS_TO_JUDGE = 10
MOST_PICTURES_SCORED = 1000
MOST_FORGOTTEN = 0.03
"""Of the drawn plates. Some are barely legible, and go either way by chance."""


@dataclass(frozen=True, slots=True)
class Change:
    """How many plates each model read rightly."""

    plates: int
    before: int
    after: int

    @property
    def gain(self) -> int:
        return self.after - self.before


@dataclass(frozen=True, slots=True)
class Comparison:
    model_dir: Path
    cars_kept_back: int
    kept_back: Change
    learnt: Change
    drawn: Change

    def table(self) -> tuple[list[str], list[list[str]]]:
        changes = {
            "cars kept back": self.kept_back,
            "cars it learnt from": self.learnt,
            "other countries, drawn": self.drawn,
        }
        return ["read rightly", "plates", "before", "after"], [
            [name, str(c.plates), *(f"{n} ({n / c.plates:.0%})" for n in (c.before, c.after))]
            for name, c in changes.items()
            if c.plates
        ]

    def advice(self) -> str:
        has_forgotten = self.drawn.gain < -MOST_FORGOTTEN * self.drawn.plates
        if self.kept_back.gain < 0 or self.learnt.gain < 0 or has_forgotten:
            return "The new model did worse. Keep the shipped one, check the labels, and add more."
        if self.cars_kept_back < FEWEST_CARS_TO_JUDGE:
            return (
                f"Too few cars to tell whether {self.model_dir} reads new ones better: "
                f"{self.cars_kept_back} could be kept back, and it takes {FEWEST_CARS_TO_JUDGE}. "
                "Label 60 cars or more."
            )
        if not self.kept_back.gain:
            return "The new model did no better on the cars kept back. Keep the shipped one."
        return f"The new model did better. Use it with --model-dir {self.model_dir}"


def compare_with_shipped(
    model_dir: Path,
    learnt: Sequence[LabelledImage],
    kept_back: Sequence[LabelledImage],
    drawn: Sequence[tuple[Image, str]],
) -> Comparison:
    """`drawn` are pictures of plates alone, with their texts."""
    both = [build_recognizer(RecognitionSettings(model_dir=path)) for path in (None, model_dir)]

    def change(images: Sequence[LabelledImage]) -> Change:
        before, after = (
            ImageScore.total(evaluate_image(one, image) for image in images[:MOST_PICTURES_SCORED])
            for one in both
        )
        return Change(before.labelled, before.right, after.right)

    cars = {plate.text for image in kept_back for plate in image.plates if plate.text}
    on_drawn = Change(len(drawn), *(sum(_reads(one, *plate) for plate in drawn) for one in both))
    return Comparison(model_dir, len(cars), change(kept_back), change(learnt), on_drawn)


def _reads(recognizer: Recognizer, picture: Image, text: str) -> bool:
    plates = recognizer.recognize_crop(picture)
    return bool(plates) and fold_twins(plates[0].text) == fold_twins(text)
