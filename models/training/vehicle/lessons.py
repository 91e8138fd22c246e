"""What the student is shown: vehicles in every light, and lettering that is on no vehicle.

Real plates also hang on walls here, and drawn panels on cars, so that only the surroundings tell.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from platewatch.models.training.vehicle.teacher import Labels, Photo
from platewatch.pipeline.geometry import Box, Floats, Image, crop
from platewatch.pipeline.vehicle import Color, network_input, pixels_per_metre, surroundings

SHARE_WITHOUT_VEHICLE = 0.22
_HUES = {Color.GREEN: (45, 80), Color.YELLOW: (23, 29), Color.ORANGE: (9, 15),
         Color.PURPLE: (135, 148), Color.BLUE: (102, 115)}  # fmt: skip
"""On OpenCV's scale of 180."""
_PAINT_HUES = {Color.RED: 177, Color.BLUE: 110}
_WORDS = ("EXIT", "GATE", "NO", "PARKING", "PRIVATE", "CAM", "ENTRY", "BAY", "STOP", "LEVEL",
          "Camera", "IPC", "DOOR", "SLOW", "Mon", "CH")  # fmt: skip
_SUPPORTS = ("post", "post", "post", "wall", "fence", "arm", "board", "nothing", "nothing")
_PANELS = ((245, 245, 245), (245, 245, 245), (30, 200, 240), (160, 70, 20), (35, 35, 190),
           (50, 110, 20), (25, 25, 25))  # fmt: skip


@dataclass(frozen=True, slots=True)
class Lesson:
    image: Image
    photo: int | None
    """The row of the teacher's labels, or None if there is no vehicle."""
    colors: Floats
    """All zeros where the colour is not to be learnt."""


class Lessons:
    """An endless supply, made from `photos[rows]` and from `backdrops`, which have no plates."""

    def __init__(
        self, photos: Sequence[Photo], labels: Labels, rows: list[int], backdrops: Sequence[Photo]
    ) -> None:
        self._photos, self._labels, self._rows, self._backdrops = photos, labels, rows, backdrops
        weights = _rarity(labels.types[rows]) ** 0.55 * _rarity(labels.colors[rows]) ** 0.25
        self._cumulative_weights = np.cumsum(weights).tolist()

    def draw(self, rng: Random) -> Lesson:
        return self.sign(rng) if rng.random() < SHARE_WITHOUT_VEHICLE else self.vehicle(rng)

    def vehicle(self, rng: Random) -> Lesson:
        [row] = rng.choices(self._rows, cum_weights=self._cumulative_weights)
        image, plate = self._photos[row].image, self._photos[row].plates[0]
        colors, color = self._labels.colors[row], list(Color)[self._labels.colors[row].argmax()]
        if color in _PAINT_HUES and colors.max() > 0.95 and rng.random() < 0.25:
            image, colors = _repainted(image, _PAINT_HUES[color], colors, rng)
        if rng.random() < 0.3:
            _panel(image := image.copy(), plate, rng)
        if rng.random() < 0.06:
            _in_front(image := image.copy(), plate, rng)
        view, shows_color = _photograph(image, plate, rng, least_light=0)
        return Lesson(view, row, colors * shows_color)

    def sign(self, rng: Random) -> Lesson:
        is_caption = rng.random() < 0.3
        image, box = self._place_off_vehicles(rng, is_caption)
        if is_caption:
            _caption(image, box, rng)
        else:
            _structure(image, box, rng.choice(_SUPPORTS), rng)
            if rng.random() < 0.35:
                donor = self._photos[rng.choice(self._rows)]
                _paste(image, box, crop(donor.image, donor.plates[0]))
            else:
                _panel(image, box, rng)
        # Never so dark that a vehicle would not show, for then there may be one.
        view, _ = _photograph(image, box, rng, least_light=0.3)
        return Lesson(view, None, np.zeros(len(Color)))

    def _place_off_vehicles(self, rng: Random, near_edge: bool) -> tuple[Image, Box]:
        """Often just beside a vehicle, where signs at a gate are."""
        has_vehicles = rng.random() < 0.7
        is_beside = has_vehicles and not near_edge and rng.random() < 0.6
        while True:
            photo = (
                self._photos[rng.choice(self._rows)]
                if has_vehicles
                else rng.choice(self._backdrops)
            )
            height, width = photo.image.shape[:2]
            usual = pixels_per_metre(photo.plates[0]) if has_vehicles else width / 4
            side = max(11, usual * rng.uniform(0.1, 0.36))
            stretch = rng.uniform(1.6 if near_edge else 1.1, 2.5)
            across, down = side * stretch, side / stretch
            lowness = rng.betavariate(0.3, 0.3) if near_edge else rng.random()
            box = Box(rng.random() * (width - across), lowness * (height - down), across, down)
            if is_beside and not box.overlap(_body(photo.plates[0]).grown(usual / 4, -usual / 4)):
                continue
            if across < width / 2 and not any(box.overlap(_body(p)) > 0.1 for p in photo.plates):
                return photo.image.copy(), box


def _rarity(chances: Floats) -> Floats:
    rarity: Floats = chances @ (1 / np.maximum(chances.mean(axis=0), 0.015))
    return rarity


def _body(plate: Box) -> Box:
    (x, y), metre = plate.centre, pixels_per_metre(plate)
    return Box(x - 0.8 * metre, y - 1.1 * metre, 1.6 * metre, 1.55 * metre)


def _repainted(image: Image, hue: int, colors: Floats, rng: Random) -> tuple[Image, Floats]:
    """Rare colours are made from common ones, by turning the paint's hue and no other."""
    color, hues = rng.choice(list(_HUES.items()))
    hsv: Image = cv2.cvtColor(image, cv2.COLOR_BGR2HSV)
    offsets = (np.arange(256) - hue + 90) % 180 - 90
    turned = np.where(abs(offsets) < 16, rng.uniform(*hues) + offsets / 3, np.arange(256))
    paint = hsv[(abs(offsets) < 16)[hsv[..., 0]] & (hsv[..., 1] > 120)]
    if len(paint) < 0.04 * hsv[..., 0].size:  # too dull for its hue to matter
        return image, colors
    if color in (Color.YELLOW, Color.ORANGE) and paint[:, 2].mean() < 150:
        color, turned = Color.BROWN, np.where(abs(offsets) < 16, 12, turned)
    hsv[..., 0] = turned.astype(np.uint8)[hsv[..., 0]]
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR), np.eye(len(Color))[list(Color).index(color)]


def _lettering(rng: Random, rows: int = 1) -> Image:
    """A grey mask, cut close."""
    lines = []
    for _ in range(rows):
        number = "".join(rng.choices("0123456789", k=rng.randint(1, 4)))
        clock = f"{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}"
        plate = "".join(rng.choices("ABCDEHKMPTX0123456789", k=7))
        text = rng.choice([f"{rng.choice(_WORDS)} {number}", rng.choice(_WORDS), clock, plate])
        line = np.zeros((48, 400), np.uint8)
        cv2.putText(line, text, (4, 36), rng.choice([0, 2, 3]), 1.1, 255, rng.randint(1, 3))
        lines.append(cv2.resize(crop(line, Box(*cv2.boundingRect(line)).grown(2, 2)), (160, 32)))
    return np.vstack(lines)


def _ink(image: Image, box: Box, mask: Image, color: Sequence[float]) -> None:
    part = crop(image, box)
    cover = cv2.resize(mask, part.shape[1::-1], interpolation=cv2.INTER_AREA)[..., None] / 255
    part[:] = part * (1 - cover) + cover * color


def _paste(image: Image, box: Box, picture: Image) -> None:
    part = crop(image, box)
    part[:] = cv2.resize(picture, part.shape[1::-1], interpolation=cv2.INTER_AREA)


def _panel(image: Image, box: Box, rng: Random) -> None:
    ground = np.array(rng.choice(_PANELS)) * rng.uniform(0.7, 1)
    ink = (20, 20, 20) if ground.mean() > 100 else (240, 240, 240)
    crop(image, box)[:] = ink if rng.random() < 0.5 else ground
    crop(image, box.grown(-box.height / 16, -box.height / 16))[:] = ground
    rows = 2 if box.width < 2.2 * box.height and rng.random() < 0.6 else 1
    _ink(image, box.grown(-0.07 * box.width, -0.17 * box.height), _lettering(rng, rows), ink)


def _caption(image: Image, box: Box, rng: Random) -> None:
    """What was taken for a plate is often one part of a longer line."""
    light, dark = rng.choice([(255, 255, 255)] * 4 + [(0, 255, 255), (0, 255, 0)]), (0, 0, 0)
    if rng.random() < 0.2:
        light, dark = dark, light
    backing = rng.choice(["none", "outline", "band"])
    for step in range(-rng.choice([0, 0, 1, 2]), rng.choice([1, 1, 2, 3])):
        part = Box(box.x + 1.08 * step * box.width, box.y, box.width, box.height)
        mask = _lettering(rng)
        if backing == "band":
            crop(image, part.grown(0.05 * box.width, 0.1 * box.height))[:] = dark
        if backing == "outline":
            _ink(image, part, cv2.dilate(mask, np.ones((5, 5))), dark)
        _ink(image, part, mask, light)


def _in_front(image: Image, plate: Box, rng: Random) -> None:
    """A barrier, a gate or a caption hides some of the vehicle, and none of its plate."""
    kept = crop(image, plate).copy()
    rise = rng.uniform(0.2, 0.8) * pixels_per_metre(plate)
    above = Box(plate.x, plate.y - rise, plate.width, plate.height)
    if (kind := rng.choice(["arm", "arm", "fence", "caption"])) == "caption":
        _caption(image, above, rng)
    else:
        _structure(image, above, kind, rng)
    crop(image, plate)[:] = kept


def _structure(image: Image, box: Box, kind: str, rng: Random) -> None:
    """Draws what holds a sign at `box`."""
    (x, y), metre = box.centre, pixels_per_metre(box)
    shade = rng.uniform(35, 220) * np.array([rng.uniform(0.75, 1.1), 1, rng.uniform(0.9, 1.15)])

    def bar(left: float, top: float, width: float, height: float, color: Floats = shade) -> None:
        start = np.array([x + left * metre, y + top * metre])
        end = start + np.array([width, height]) * metre
        cv2.rectangle(
            image, start.astype(int).tolist(), end.astype(int).tolist(), color.tolist(), cv2.FILLED
        )

    top, pitch, thickness = -rng.uniform(0.3, 1.6), rng.uniform(0.08, 0.3), rng.uniform(0.02, 0.08)
    match kind:
        case "post":
            for left in (-0.15, 0.15) if rng.randrange(3) == 2 else (0,):
                bar(left - thickness / 2, 0, thickness, rng.uniform(0.5, 1.5))
        case "wall":
            bar(-2, top, 4, height := rng.uniform(0.4, 1) - top)
            is_brick = rng.random() < 0.7
            for course in np.arange(top, top + height * is_brick, pitch):
                bar(-2, course, 4, 0.01, shade * 0.7)
                for joint in np.arange(-2 + rng.random() * pitch, 2, 3 * pitch):
                    bar(joint, course, 0.01, pitch, shade * 0.7)
        case "fence":
            for left in np.arange(-2, 2, pitch):
                bar(left, top, thickness / 2, 1 - top)
            bar(-2, top + 0.1, 4, thickness)
        case "arm":
            for index, left in enumerate(np.arange(-2, 2, 2 * pitch)):
                bar(left, -0.06, 2 * pitch, 0.12, np.array(_PANELS[index % 2 * 4]))
        case "board":
            bar(-0.35, top / 2, 0.7, 0.3 - top / 2, np.array(rng.choice(_PANELS)))
            bar(-thickness / 2, 0.3, thickness, 1)


def _photograph(image: Image, plate: Box, rng: Random, least_light: float) -> tuple[Image, bool]:
    """As some camera would give it to the network, and whether the paint's colour survives."""
    (x, y), metre = plate.centre, pixels_per_metre(plate)
    if rng.random() < 0.5:
        angle = rng.gauss(0, 25 if rng.random() < 0.1 else 5)
        turn = cv2.getRotationMatrix2D((x, y), angle, 1)
        turn[:, :2] *= (stretch := np.array([[rng.uniform(0.85, 1.15)], [1]]))
        turn[:, 2] = (turn[:, 2] - (x, y)) * stretch[:, 0] + (x, y)
        image = cv2.warpAffine(image, turn, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    left, top, right, bottom = (
        rng.uniform(0, 0.7) * metre if rng.random() < 0.13 else 3 * metre for _ in range(4)
    )
    frame = Box(
        plate.x - left, plate.y - top, left + plate.width + right, top + plate.height + bottom
    ).clipped_to(image)
    scale = rng.uniform(0.786, 1.33)
    x, y = x - frame.x + rng.gauss(0, 0.03 * metre), y - frame.y + rng.gauss(0, 0.03 * metre)
    width, height = plate.width * scale, plate.height * scale
    found = Box(x - width / 2, y - height / 2, width, height)
    view = network_input(crop(image, frame), surroundings(found))
    return _exposed(cv2.flip(view, 1) if rng.random() < 0.5 else view, rng, least_light)


def _exposed(view: Image, rng: Random, least_light: float) -> tuple[Image, bool]:
    is_grey, is_night = rng.random() < 0.1, rng.random() < 0.08
    gains = rng.uniform(0.85, 1.12) * np.array([rng.gauss(1, 0.035) for _ in range(3)])
    curve = 255 * gains * np.linspace(0, 1, 256)[:, None] ** rng.uniform(0.8, 1.25)
    view = cv2.LUT(view, curve.clip(0, 255).astype(np.uint8)[None])
    if is_night:  # only the plate, which reflects, stays bright
        light = np.full(view.shape[:2], max(least_light, 0.5 * rng.random() ** 2), np.float32)
        cv2.ellipse(light, (96, 112), (26, 10), 0, 0, 360, rng.uniform(0.8, 1.5), cv2.FILLED)
        haze = rng.uniform(0, 35) * view.any(axis=2, keepdims=True)
        view = cv2.convertScaleAbs(view * cv2.blur(light, (5, 5))[..., None] + haze)
    if is_grey or (is_night and rng.random() < 0.5):
        view = cv2.cvtColor(cv2.cvtColor(view, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    if rng.random() < 0.25:
        view = cv2.GaussianBlur(view, (5, 5), rng.uniform(0.4, 1.3), sigmaY=rng.uniform(0.4, 1.3))
    if rng.random() < 0.25:
        encoded = cv2.imencode(".jpg", view, [cv2.IMWRITE_JPEG_QUALITY, rng.randint(30, 90)])[1]
        view = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return view, not (is_grey or is_night)
