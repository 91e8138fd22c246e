"""`platewatch train neural`."""

from collections.abc import Sequence
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.console import print_table, progress_bar
from app.errors import UsageError

if TYPE_CHECKING:
    from pipeline.labels import LabelledImage


class PartName(StrEnum):
    FINDER = "finder"
    READER = "reader"


def neural(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Labelled folders.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model folder to write.")],
    fonts: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", exists=True, file_okay=False, help="Fonts to draw plates in."),
    ] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Rebuild from the seed, in about 5 hours.")
    ] = False,
    parts: Annotated[
        list[PartName] | None,
        typer.Option("--part", help="What to train: the reader, or both when from scratch."),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Steps for each part.")] = None,
    minutes: Annotated[float | None, typer.Option(min=0.1, help="The most for each part.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Decides every sample.")] = 0,
) -> None:
    """Fine-tune the neural engine on your own pictures. Run it again to resume."""
    if not all(map(find_spec, ("torch", "onnx", "onnxscript"))):
        raise UsageError("training needs the `train` extra: pip install '.[train]' in a clone")
    from models.training.neural.photos import split_labels
    from models.training.neural.recipe import Job, train_neural

    training, validation = split_labels(folders)
    if not any(image.plates for image in training):
        raise UsageError("no labelled plates to train on: a tenth are kept back for validation")
    names = dict.fromkeys(parts or (PartName if from_scratch else [PartName.READER]))
    job = Job(training, out, list(names), fonts or (), from_scratch, seed, steps, minutes)
    with progress_bar() as bar:
        tasks = {str(name): bar.add_task(f"Training the {name}", total=1) for name in names}
        for name, progress in train_neural(job):
            bar.update(tasks[name], completed=progress.share_done)
    if validation:
        _compare_with_shipped(validation, out)
    print(f"Use it with --model-dir {out}")


def _compare_with_shipped(validation: Sequence["LabelledImage"], out: Path) -> None:
    from app.evaluation.images import evaluate_image
    from app.evaluation.report import summary_table
    from app.evaluation.score import ImageScore
    from app.recognition import build_recognizer
    from app.settings.recognition import RecognitionSettings

    scores = {}
    for name, model_dir in (("shipped", None), ("trained", out)):
        recognizer = build_recognizer(RecognitionSettings(model_dir=model_dir))
        scores[name] = ImageScore.total(evaluate_image(recognizer, image) for image in validation)
    print_table(*summary_table(scores, averaged=False))
