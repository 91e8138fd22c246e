"""What each network looks at. Training and recognition must agree on all of it."""

from dataclasses import dataclass

from platewatch.pipeline.geometry import Corners, Image, rectify

CELL_PX = 16
"""The finder gives one verdict for each square of this side."""

PAD_TO_PX = 32


@dataclass(frozen=True, slots=True)
class PlateView:
    size: tuple[int, int]
    margin: tuple[float, float]

    def of(self, image: Image, corners: Corners) -> Image:
        return rectify(image, corners, self.size, self.margin)


REFINER_VIEW = PlateView((96, 64), (0.15, 0.2))
READER_VIEW = PlateView((128, 48), (0.04, 0.06))
