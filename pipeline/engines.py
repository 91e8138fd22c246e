"""Loads an engine by name."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path

from platewatch.models.loader import CPU_PROVIDER, ModelError, own_models
from platewatch.pipeline.engine import Engine
from platewatch.pipeline.errors import PlatewatchError


class EngineName(StrEnum):
    NEURAL = "neural"
    CLASSIC = "classic"
    PUBLISHED = "classic-published"
    """The papers' chain, with none of our additions."""


def load_engine(
    name: EngineName = EngineName.NEURAL,
    model_dir: Path | None = None,
    provider: str = CPU_PROVIDER,
) -> Engine:
    """Files in `model_dir`, as `platewatch train` writes them, replace the shipped ones."""
    # Each engine's libraries are imported only when it is chosen.
    try:
        own = own_models(name.partition("-")[0], model_dir) if model_dir else ()
        if name != EngineName.NEURAL:
            from platewatch.pipeline.classic.engine import (
                load_classic_engine,
                load_published_engine,
            )

            load = load_classic_engine if name == EngineName.CLASSIC else load_published_engine
            return replace(load(model_dir), own_models=own)
        from platewatch.pipeline.neural.engine import load_neural_engine

        return replace(load_neural_engine(model_dir, provider), own_models=own, provider=provider)
    except ModelError as error:
        raise PlatewatchError(str(error)) from error
