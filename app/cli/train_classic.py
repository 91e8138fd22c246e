"""`platewatch train classic`."""

from pathlib import Path
from random import Random
from typing import Annotated

import typer

from app.cli.console import progress_bar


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
    from app.character_pictures import read_character_pictures
    from models.training.classic.glyphs import split_glyphs
    from models.training.classic.typeface import accuracy, learn_typeface
    from pipeline.classic.characters import CharacterModel
    from pipeline.classic.stored import CHARACTERS_FILE, load_model, save_model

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
