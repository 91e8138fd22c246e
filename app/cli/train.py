"""`platewatch train`: one subcommand for each engine."""

from collections.abc import Iterable
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Annotated

import typer

from platewatch.app.cli.console import print_table, progress_bar
from platewatch.app.errors import UsageError

if TYPE_CHECKING:
    from platewatch.models.training.neural.loop import Progress

USUAL_MINUTES = 8.5
"""Of fine-tuning, which leaves time to export and score within ten."""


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
    out: Annotated[
        Path, typer.Option(metavar="DIR", file_okay=False, help="The model folder to write.")
    ],
    fonts: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", exists=True, file_okay=False, help="Fonts to draw plates in."),
    ] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Rebuild every network. It takes a GPU.")
    ] = False,
    parts: Annotated[
        list[PartName] | None,
        typer.Option("--part", help="What to fine-tune. The default is the reader."),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="How many steps to train.")] = None,
    minutes: Annotated[float | None, typer.Option(min=0.1, help="The longest to train.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Decides every sample.")] = 0,
) -> None:
    """Teach the neural engine your own plates, in ten minutes at most. Run it again to resume."""
    if not all(map(find_spec, ("torch", "onnx", "onnxscript"))):
        raise UsageError("training needs the `train` extra: pip install '.[train]' in a clone")
    from platewatch.app.evaluation.comparison import compare_with_shipped
    from platewatch.app.evaluation.folders import labelled_sets
    from platewatch.models.training.neural import finetune, photos, recipe
    from platewatch.models.training.neural.loop import Schedule
    from platewatch.pipeline.alphabet import as_typed
    from platewatch.pipeline.labels import read_labelled_images

    sets = [found for folder in folders for found in labelled_sets(folder)]
    if from_scratch:
        learnt, kept = photos.split_labels(sets)
        usual_steps = None if minutes else recipe.STEPS
        schedule = Schedule(recipe.PEAK_RATE, steps or usual_steps, minutes, seed)
        training = recipe.rebuild(sets, fonts or (), schedule, out)
    else:
        learnt, kept = finetune.keep_back([i for one in sets for i in read_labelled_images(one)])
        parts = parts or [PartName.READER]
        reader, finder = PartName.READER in parts, PartName.FINDER in parts
        minutes = minutes or (None if steps else USUAL_MINUTES)
        job = finetune.FineTuning(learnt, out, minutes, steps, reader, finder, fonts or (), seed)
        training = finetune.fine_tune(job)
        if reader and not finetune.cars_in(learnt):
            raise UsageError("no plate in these folders has a text to learn")
        if new := finetune.new_characters(learnt):
            print(f"New characters: {' '.join(new)}")
    if not any(image.plates for image in learnt):
        raise UsageError("no labelled plates to train on")
    print(f"Learning from {len(learnt)} pictures, with {len(kept)} kept back", flush=True)
    _show_progress(training)

    drawn = [(p.image, as_typed(p.symbols.replace(" ", ""))) for p in finetune.checked_plates()]
    comparison = compare_with_shipped(out, learnt, kept, drawn)
    print_table(*comparison.table())
    print(comparison.advice())


def _show_progress(training: Iterable["Progress"]) -> None:
    """A bar on a terminal, and in a log a line for each tenth."""
    with progress_bar() as bar:
        task, tenths = bar.add_task("Training", total=1), 0
        for progress in training:
            bar.update(task, completed=progress.share_done)
            if bar.disable and (now := int(10 * progress.share_done)) > tenths:
                print(f"Trained {(tenths := now) * 10}%", flush=True)


train = typer.Typer(help="Train models from labelled folders.", no_args_is_help=True)
train.command()(neural)
train.command()(classic)
