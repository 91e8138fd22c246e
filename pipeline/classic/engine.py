"""Puts the classic engine together from its model files."""

from pathlib import Path

from platewatch.pipeline.classic.characters import CharacterModel
from platewatch.pipeline.classic.confidence import Confidence
from platewatch.pipeline.classic.detector import ClassicDetector
from platewatch.pipeline.classic.machines import (
    CHARACTERS_FILE,
    CONFIDENCE_FILE,
    DETECTOR_FILE,
    load_model,
)
from platewatch.pipeline.classic.published import PUBLISHED_FILE, PublishedChain
from platewatch.pipeline.classic.reader import ClassicReader
from platewatch.pipeline.engine import Engine


def load_classic_engine(model_dir: Path | None = None) -> Engine:
    characters = load_model(CharacterModel, CHARACTERS_FILE, model_dir)
    reader = ClassicReader(characters, load_model(Confidence, CONFIDENCE_FILE, model_dir))
    return Engine(load_model(ClassicDetector, DETECTOR_FILE, model_dir), reader)


def load_published_engine(model_dir: Path | None = None) -> Engine:
    chain = load_model(PublishedChain, PUBLISHED_FILE, model_dir)
    return Engine(chain.detector, chain.reader)
