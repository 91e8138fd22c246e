"""Puts the classic engine together from its model files."""

from pathlib import Path

from pipeline.classic.characters import CharacterModel
from pipeline.classic.confidence import Confidence
from pipeline.classic.detector import ClassicDetector
from pipeline.classic.reader import ClassicReader
from pipeline.classic.stored import CHARACTERS_FILE, CONFIDENCE_FILE, DETECTOR_FILE, load_model
from pipeline.engine import Engine


def load_classic_engine(model_dir: Path | None = None) -> Engine:
    characters = load_model(CharacterModel, CHARACTERS_FILE, model_dir)
    reader = ClassicReader(characters, load_model(Confidence, CONFIDENCE_FILE, model_dir))
    return Engine(load_model(ClassicDetector, DETECTOR_FILE, model_dir), reader)
