"""The vehicle that carries a plate: whether there is one, and its colour, type and view."""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import cv2
import numpy as np

from platewatch.models.loader import CPU_PROVIDER, ModelError, load_network, model_path
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Box, Corners, Floats, Image, crop

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

MODEL_FILE = "vehicle/vehicle.onnx"
INPUT_SIZE = (192, 160)
PLATE_SIDE_M = 0.24
"""The root of a plate's area, which is much the same for long plates and square ones."""
ABSENT_BELOW = 0.005
"""Far below a half, since a lost vehicle is much worse than a sign let through."""
SURE_ABOVE = 0.2
"""Of the way from a blind guess to certainty. Below it, most answers are wrong."""
LEAST_FIT_TO_DESCRIBE = 0.107
"""A picture that is smaller than this share of `surroundings` shows little but the plate."""
LEAST_FIT_TO_DENY = 0.33
"""In a closer picture, a vehicle's flat tailgate looks like a wall."""
GRAIN_STEP_PX = 2
MOST_GRAIN = 0.2
"""The usual step between near pixels, as a share of the plate's contrast."""
DARK_LEVEL = 32
"""A camera that is exposed for plates at night leaves the vehicle below this."""
MOST_CHROMA_OF_GREY = 3
"""In 8-bit levels. Compression leaves about this much in a monochrome picture."""

Choice = TypeVar("Choice", bound=StrEnum)


class Color(StrEnum):
    BLACK = "black"
    WHITE = "white"
    GREY = "grey"
    RED = "red"
    BLUE = "blue"
    GREEN = "green"
    YELLOW = "yellow"
    ORANGE = "orange"
    BROWN = "brown"
    PURPLE = "purple"


class VehicleType(StrEnum):
    CAR = "car"
    VAN = "van"
    PICKUP = "pickup"
    TRUCK = "truck"
    BUS = "bus"
    MOTORCYCLE = "motorcycle"


class VehicleView(StrEnum):
    FRONT = "front"
    REAR = "rear"


@dataclass(frozen=True, slots=True)
class Vehicle:
    """Each field is None when unsure."""

    color: Color | None = None
    type: VehicleType | None = None
    view: VehicleView | None = None


@dataclass(frozen=True, slots=True)
class VehicleGuess:
    """What the surroundings of one plate show."""

    presence: float | None = None
    """The chance that the plate is on a vehicle, or None if too little is in view to tell."""
    vehicle: Vehicle = Vehicle()

    @property
    def is_absent(self) -> bool:
        """Whether it is surely on no vehicle, as a sign or a caption is."""
        return self.presence is not None and self.presence < ABSENT_BELOW


@dataclass(frozen=True)
class VehicleClassifier:
    """Runs the vehicle network, which it loads on first use. Threads may share one."""

    model_dir: Path | None = None
    provider: str = CPU_PROVIDER

    def classify(self, image: Image, corners: Corners) -> VehicleGuess:
        """`image` is the whole picture, and `corners` are those of a plate in it."""
        window = surroundings(Box.around(corners))
        fit = share_that_fits(window, image)
        if fit < LEAST_FIT_TO_DESCRIBE:
            return VehicleGuess()
        feed = {"image": network_input(image, window)[None]}
        presence, colors, types, views = (row[0] for row in self._network.run(None, feed))
        around, plate = crop(image, window), crop(image, Box.around(corners))
        can_tell = fit >= LEAST_FIT_TO_DENY and not (_is_dark(around) or _is_grainy(around, plate))
        chance = float(presence) if can_tell else None
        if presence < ABSENT_BELOW:
            return VehicleGuess(chance)
        color = None if is_monochrome(image) else _if_sure(Color, colors)
        return VehicleGuess(
            chance, Vehicle(color, _if_sure(VehicleType, types), _if_sure(VehicleView, views))
        )

    @cached_property
    def _network(self) -> "InferenceSession":
        try:
            return load_network(model_path(MODEL_FILE, self.model_dir), self.provider)
        except ModelError as error:
            raise PlatewatchError(str(error)) from error


def pixels_per_metre(plate: Box) -> float:
    return math.sqrt(max(plate.area, 1)) / PLATE_SIDE_M


def surroundings(plate: Box) -> Box:
    """Where a car's front or rear would be, from its roof to the road."""
    (x, y), metre = plate.centre, pixels_per_metre(plate)
    return Box(x - 0.96 * metre, y - 1.125 * metre, 1.92 * metre, 1.6 * metre)


def share_that_fits(window: Box, image: Image) -> float:
    """By size alone. A caption in a corner is cut off too, but it is no close-up."""
    whole = Box.of_image(image)
    return min(whole.width / window.width, 1) * min(whole.height / window.height, 1)


def network_input(image: Image, window: Box) -> Image:
    """Black where the window runs off the picture. It costs the same for a picture of any size."""
    # Warping does not filter, so the window is warped large and then averaged down.
    large = (2 * INPUT_SIZE[0], 2 * INPUT_SIZE[1])
    step = window.width / large[0]
    to_image = np.array([[step, 0, window.x], [0, step, window.y]])
    warped = cv2.warpAffine(image, to_image, large, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return cv2.resize(warped, INPUT_SIZE, interpolation=cv2.INTER_AREA)


def is_monochrome(image: Image) -> bool:
    """Whether it is all shades of one colour, as under infrared, which some cameras tint."""
    pixels = _sample(image)
    typical = np.median(pixels, axis=0) + 1
    shades = np.outer(pixels @ typical / (typical @ typical), typical)
    # Compression blurs a tint across edges, so a strong tint strays further.
    is_coloured = np.linalg.norm(pixels - shades, axis=1) > MOST_CHROMA_OF_GREY + typical.std() / 2
    return bool(is_coloured.mean() < 0.03)  # a caption may be coloured


def _is_dark(image: Image) -> bool:
    """A plate and headlights may shine in it."""
    return bool(np.mean(_sample(image).max(axis=1) > DARK_LEVEL) < 0.2)


def _is_grainy(around: Image, plate: Image) -> bool:
    """A vehicle has far less contrast than its plate, so it drowns in noise first."""
    if around.shape[1] <= GRAIN_STEP_PX or not plate.size:
        return True
    steps = _sample(around[:, GRAIN_STEP_PX:]) - _sample(around[:, :-GRAIN_STEP_PX])
    return bool(np.median(abs(steps)) > MOST_GRAIN * _sample(plate).std(axis=0).max())


def _sample(image: Image) -> Floats:
    """Some of its pixels, a row each."""
    rows, columns = (np.linspace(0, size - 1, 32).astype(int) for size in image.shape[:2])
    return np.asarray(image[rows[:, None], columns].reshape(-1, 3), float)


def _if_sure(kind: type[Choice], chances: Floats) -> Choice | None:
    blind = 1 / len(chances)
    is_sure = chances.max() > blind + SURE_ABOVE * (1 - blind)
    return list(kind)[chances.argmax()] if is_sure else None
