"""Assembles the neural engine from its three networks."""

from pathlib import Path

from platewatch.models.loader import CPU_PROVIDER, load_network, model_path
from platewatch.pipeline.engine import Engine
from platewatch.pipeline.neural.detector import NeuralDetector
from platewatch.pipeline.neural.finder import Finder
from platewatch.pipeline.neural.reader import NeuralReader


def load_neural_engine(model_dir: Path | None = None, provider: str = CPU_PROVIDER) -> Engine:
    finder = load_network(
        model_path("neural/finder.onnx", model_dir), provider, takes_any_size=True
    )
    refiner = load_network(model_path("neural/refiner.onnx", model_dir), provider)
    reader = load_network(model_path("neural/reader.onnx", model_dir), provider)
    return Engine(NeuralDetector(Finder(finder), refiner), NeuralReader(reader), rereads=True)
