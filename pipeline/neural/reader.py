"""The last network: the characters of a rectified plate, upper row first."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from platewatch.pipeline.engine import Reading
from platewatch.pipeline.geometry import Corners, Image
from platewatch.pipeline.neural.ctc import readings_of
from platewatch.pipeline.neural.inputs import READER_VIEW

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


@dataclass(frozen=True, slots=True)
class NeuralReader:
    network: "InferenceSession"

    def read(self, image: Image, corners: Corners) -> list[Reading]:
        view = READER_VIEW.of(image, corners)
        steps, chance_of_whole = self.network.run(None, {"image": view[None]})
        return readings_of(steps[0], float(chance_of_whole[0]))
