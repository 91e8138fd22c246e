"""The vehicle that carries a plate."""

from dataclasses import dataclass
from enum import StrEnum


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
