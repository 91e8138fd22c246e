"""What the shipped finder takes for plates in real scenes, and is not."""

from collections.abc import Iterator, Sequence

from platewatch.models.loader import load_network, model_path
from platewatch.models.training.neural.photos import Photo
from platewatch.pipeline.geometry import Box
from platewatch.pipeline.neural.finder import Finder
from platewatch.pipeline.neural.reader import NeuralReader

NARROWEST_PX = 48
"""Plates that nobody labelled are mostly narrower."""
UNREADABLE_LIKELIHOOD = 0.2


def false_alarms(photos: Sequence[Photo]) -> Iterator[tuple[Photo, Box]]:
    finder = Finder(load_network(model_path("neural/finder.onnx"), takes_any_size=True))
    reader = NeuralReader(load_network(model_path("neural/reader.onnx")))
    for photo in photos:
        plates = [Box.around(plate.corners) for plate in photo.plates]
        for found in finder.find(photo.image):
            box = found.box
            if box.width >= NARROWEST_PX and not any(map(box.shared_area, plates)):
                readings = reader.read(photo.image, found.corners)
                if all(reading.likelihood < UNREADABLE_LIKELIHOOD for reading in readings):
                    yield photo, box
