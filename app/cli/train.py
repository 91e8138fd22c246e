"""`platewatch train`: one subcommand for each engine."""

import typer

from app.cli.train_classic import classic
from app.cli.train_neural import neural

train = typer.Typer(help="Train models from labelled folders.", no_args_is_help=True)
train.command()(neural)
train.command()(classic)
