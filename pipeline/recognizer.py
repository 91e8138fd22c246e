"""From a picture to its plates, whichever engine runs."""

from collections.abc import Iterable
from dataclasses import dataclass

from pipeline.engine import Engine
from pipeline.formats.decoder import Decoder
from pipeline.geometry import Box, Corners, Image
from pipeline.plate import Plate

MIN_CONFIDENCE = 0.3
SAME_PLATE_OVERLAP = 0.5
LEAST_SHARE_OF_CROP = 0.25


@dataclass(frozen=True, slots=True)
class Recognizer:
    engine: Engine
    decoder: Decoder
    min_confidence: float = MIN_CONFIDENCE

    def recognize(self, image: Image) -> list[Plate]:
        """Every plate in a scene, most confident first."""
        return self._best_reads(image, [d.corners for d in self.engine.detector.detect(image)])

    def recognize_crop(self, image: Image) -> list[Plate]:
        """The one plate that fills an image, if it can be read."""
        whole = Box.of_image(image)
        outlines = [
            detection.corners
            for detection in self.engine.detector.detect(image)
            if detection.box.area > LEAST_SHARE_OF_CROP * whole.area
        ]
        return self._best_reads(image, [*outlines, whole.corners])[:1]

    def read(self, image: Image, corners: Corners) -> Plate | None:
        """The plate within `corners`, however doubtful."""
        candidates = self.decoder.decode(self.engine.reader.read(image, corners))
        return Plate(corners, candidates) if candidates else None

    def _best_reads(self, image: Image, outlines: Iterable[Corners]) -> list[Plate]:
        reads = [plate for corners in outlines if (plate := self.read(image, corners))]
        kept: list[Plate] = []
        for plate in sorted(reads, key=lambda read: -read.confidence):
            repeated = any(plate.box.overlap(other.box) > SAME_PLATE_OVERLAP for other in kept)
            if plate.confidence >= self.min_confidence and not repeated:
                kept.append(plate)
        return kept
