"""`platewatch train classic`."""

from pathlib import Path
from typing import Annotated

import typer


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
    from app.character_training import train_on_characters

    for line in train_on_characters(folder, out, samples, seed):
        print(line)
