"""What each network looks at. Training and recognition must agree on all of it."""

from dataclasses import dataclass

from platewatch.pipeline.geometry import Box, Corners, Image, rectify

CELL_PX = 16
"""The finder gives one verdict for each square of this side."""

PAD_TO_PX = 32


@dataclass(frozen=True, slots=True)
class PlateView:
    """A plate seen head on, with a share of the view's width and height left around it."""

    size: tuple[int, int]
    margin: tuple[float, float]

    @property
    def outline(self) -> Corners:
        """Where the plate lies in the view."""
        (width, height), (side, above) = self.size, self.margin
        return Box(0, 0, width, height).grown(-side * width, -above * height).corners

    def of(self, image: Image, corners: Corners) -> Image:
        return rectify(image, corners, self.size, self.margin)


REFINER_VIEW = PlateView((96, 64), (0.15, 0.2))
READER_VIEW = PlateView((128, 48), (0.04, 0.06))
