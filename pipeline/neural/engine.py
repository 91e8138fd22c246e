"""Assembles the neural engine from its three networks."""

from pathlib import Path

from models.loader import CPU_PROVIDER, load_network, model_path
from pipeline.engine import Engine
from pipeline.neural.detector import NeuralDetector
from pipeline.neural.finder import Finder
from pipeline.neural.reader import NeuralReader


def load_neural_engine(model_dir: Path | None = None, provider: str = CPU_PROVIDER) -> Engine:
    finder, refiner, reader = (
        load_network(model_path(f"neural/{name}.onnx", model_dir), provider)
        for name in ("finder", "refiner", "reader")
    )
    return Engine(NeuralDetector(Finder(finder), refiner), NeuralReader(reader), rereads=True)
