"""From a picture to its plates, whichever engine runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from platewatch.pipeline.engine import Engine, Reading
from platewatch.pipeline.formats.decoder import Decoder
from platewatch.pipeline.geometry import Box, Corners, Image, part_of
from platewatch.pipeline.plate import Plate
from platewatch.pipeline.vehicle import VehicleClassifier

MIN_CONFIDENCE = 0.3
SURE_CONFIDENCE = 0.97
"""No other outline of a plate that read so well is worth reading."""
NARROWEST_PX = 32
DOUBTFUL = (0.1, 0.75)
OTHER_OUTLINES = ((-0.03, -0.07, 1.03, 1.07), (0, 0.06, 1, 0.94))
SAME_PLATE_OVERLAP = 0.5
LEAST_SHARE_OF_CROP = 0.25
LEAST_CROP_ASPECT = 1.85
"""Wider than a 16:9 frame."""
CHANCE_WHOLE_AT_EDGE = 0.45


@dataclass(frozen=True, slots=True)
class Recognizer:
    engine: Engine
    decoder: Decoder
    min_confidence: float = MIN_CONFIDENCE
    vehicles: VehicleClassifier = field(default_factory=VehicleClassifier)

    def recognize(self, image: Image) -> list[Plate]:
        """Every plate in a scene, most confident first."""
        outlines = [detection.corners for detection in self.engine.detector.detect(image)]
        plates = self._surest(self._read_each(image, outlines))
        whole = Box.of_image(image)
        if not plates and whole.width > LEAST_CROP_ASPECT * whole.height:
            return self._surest(
                self._read_each(image, [whole.corners])
            )  # a photo of only the plate
        return plates

    def recognize_crop(self, image: Image) -> list[Plate]:
        """The one plate that fills an image, if it can be read."""
        whole = Box.of_image(image)
        outlines = [
            detection.corners
            for detection in self.engine.detector.detect(image)
            if detection.box.area > LEAST_SHARE_OF_CROP * whole.area
        ]
        return self._surest(self._read_each(image, [*outlines, whole.corners]))[:1]

    def with_vehicle(self, image: Image, plate: Plate) -> Plate:
        """The same plate, with what the picture shows of its vehicle."""
        return replace(plate, vehicle=self.vehicles.classify(image, plate.corners).vehicle)

    def decode(self, corners: Corners, readings: Sequence[Reading]) -> Plate | None:
        """The plate that some readings make, however doubtful."""
        candidates = self.decoder.decode(readings)
        return Plate(corners, candidates) if candidates else None

    def _read_each(self, image: Image, outlines: Iterable[Corners]) -> list[Plate]:
        reads: list[Plate] = []
        for corners in outlines:
            box, sure = Box.around(corners), (r for r in reads if r.confidence >= SURE_CONFIDENCE)
            is_worth_reading = box.width >= NARROWEST_PX and not _overlaps(box, sure)
            if is_worth_reading and (read := self._study(image, corners)):
                reads.append(read)
        return reads

    def _study(self, image: Image, corners: Corners) -> Plate | None:
        """A still has no next frame, so a doubtful plate is read looser and tighter too."""
        read = self.engine.reader.read
        readings = read(image, corners)
        if _runs_off_the_side(Box.around(corners), image):
            return self.decode(corners, _scaled(readings, CHANCE_WHOLE_AT_EDGE))
        plate = self.decode(corners, readings)
        if not (self.engine.rereads and plate and DOUBTFUL[0] < plate.confidence < DOUBTFUL[1]):
            return plate
        readings += [r for part in OTHER_OUTLINES for r in read(image, part_of(corners, *part))]
        return self.decode(corners, _scaled(readings, 1 / (1 + len(OTHER_OUTLINES))))

    def _surest(self, reads: Iterable[Plate]) -> list[Plate]:
        """One for each plate, if it is sure enough."""
        kept: list[Plate] = []
        for plate in sorted(reads, key=lambda read: -read.confidence):
            if plate.confidence >= self.min_confidence and not _overlaps(plate.box, kept):
                kept.append(plate)
        return kept


def _overlaps(box: Box, plates: Iterable[Plate]) -> bool:
    return any(box.overlap(plate.box) > SAME_PLATE_OVERLAP for plate in plates)


def _runs_off_the_side(box: Box, image: Image) -> bool:
    """In a scene, that is. A crop's plate is expected to reach its sides."""
    width = image.shape[1]
    return box.width < width / 2 and not 1 < box.x < box.right < width - 1


def _scaled(readings: list[Reading], factor: float) -> list[Reading]:
    return [replace(reading, likelihood=reading.likelihood * factor) for reading in readings]
