"""`platewatch train`: one subcommand for each engine."""

from collections.abc import Sequence
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Annotated

import typer

from platewatch.app.cli.console import print_table, progress_bar
from platewatch.app.errors import UsageError

if TYPE_CHECKING:
    from platewatch.pipeline.labels import LabelledImage


def classic(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="Pictures of characters: A/any.png, A_1.png, or a strip of squares as A.png.",
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", file_okay=False, help="The model folder to write.")
    ],
    samples: Annotated[
        int, typer.Option(min=1, max=64, help="The most to learn of each character.")
    ] = 8,
    seed: Annotated[int, typer.Option(min=0, help="Decides every sample.")] = 0,
) -> None:
    """Teach the classic engine a typeface or an alphabet from a few samples of each character."""
    from platewatch.app.stills.characters import read_character_pictures
    from platewatch.models.training.classic.typeface import accuracy, learn_typeface, split_glyphs
    from platewatch.pipeline.classic.characters import CharacterModel
    from platewatch.pipeline.classic.machines import CHARACTERS_FILE, load_model, save_model

    learnt, rest = split_glyphs(read_character_pictures(folder), samples, Random(seed))
    shipped = load_model(CharacterModel, CHARACTERS_FILE)
    with progress_bar() as bar:
        bar.add_task("Learning", total=None)
        trained = learn_typeface(shipped, learnt, Random(seed))
    save_model(trained, CHARACTERS_FILE, out)
    print(f"Learnt {len(learnt)} characters from {sum(map(len, learnt.values()))} samples")
    if count := sum(map(len, rest.values())):
        before, after = (accuracy(model, rest, Random(seed)) for model in (shipped, trained))
        print(f"Right on {count} other samples: {after:.1%} (the shipped model: {before:.1%})")
    print(f"Use it with --engine classic --model-dir {out}")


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
    from platewatch.models.training.neural.photos import split_labels
    from platewatch.models.training.neural.recipe import Job, train_neural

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
    from platewatch.app.evaluation.images import evaluate_image
    from platewatch.app.evaluation.score import ImageScore, summary_table
    from platewatch.app.settings.recognition import RecognitionSettings
    from platewatch.app.stills.recognition import build_recognizer

    scores = {}
    for name, model_dir in (("shipped", None), ("trained", out)):
        recognizer = build_recognizer(RecognitionSettings(model_dir=model_dir))
        scores[name] = ImageScore.total(evaluate_image(recognizer, image) for image in validation)
    print_table(*summary_table(scores, averaged=False))


train = typer.Typer(help="Train models from labelled folders.", no_args_is_help=True)
train.command()(neural)
train.command()(classic)
