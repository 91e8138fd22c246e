"""Gathers pictures of vehicles, and has SigLIP say their colour, type and view."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np
import torch
from scipy.special import softmax

from platewatch.models.loader import load_arrays
from platewatch.models.training.pictures import open_picture
from platewatch.models.training.traffic import LEFT_LANE_M, RIGHT_LANE_M, Scene, parked
from platewatch.pipeline.geometry import Box, Floats, Image, crop
from platewatch.pipeline.labels import read_labelled_images
from platewatch.pipeline.vehicle import (
    LEAST_FIT_TO_DESCRIBE,
    Color,
    VehicleType,
    VehicleView,
    pixels_per_metre,
    share_that_fits,
    surroundings,
)

TEACHER = "google/siglip-base-patch16-224"
SETS = {"world-openimages": 1, "world-openlpr": 1, "ro-dashcam": 3, "cn-ccpd-scenes": 1}
"""Each with its stride: a dashcam's neighbouring frames are alike."""
NARROWEST_PX = 24
DRAWN_CARS = 120
BATCH = 8
SHARPNESS = 160
"""Log-odds for each unit of cosine similarity."""

_SHADES = {
    Color.GREY: ("grey", "silver", "dark grey"),
    Color.RED: ("red", "dark red"),
    Color.BLUE: ("blue", "dark blue", "light blue"),
    Color.GREEN: ("green", "dark green"),
    Color.BROWN: ("brown", "beige"),
}
_COLOR_ODDS = {Color.GREY: 2, Color.BLUE: 0.6, Color.GREEN: 0.1, Color.YELLOW: 0.3,
               Color.ORANGE: 0.3, Color.BROWN: 0.15, Color.PURPLE: 0.05}  # fmt: skip
"""Left alone, the teacher takes any tint in the light for a rare paint."""
_COLOR_HIDDEN = (
    "the glare of a car's lights at night.",
    "a dark night vision photo of a car, with a green tint.",
    "a dashcam photo of traffic at night, with a pink tint.",
)
_BODIES = {
    VehicleType.CAR: ("car", "sedan", "hatchback", "SUV", "sports car", "classic car", "taxi",
                      "station wagon", "jeep", "police car"),
    VehicleType.VAN: ("van", "delivery van", "ambulance van"),
    VehicleType.PICKUP: ("pickup truck",),
    VehicleType.TRUCK: ("lorry", "semi truck", "box truck", "fire engine", "garbage truck"),
    VehicleType.BUS: ("bus", "coach bus", "school bus"),
    VehicleType.MOTORCYCLE: ("motorcycle", "scooter"),
}  # fmt: skip
_ENDS = {
    VehicleView.FRONT: ("the front of a {}", "a {} seen from the front, with its headlights"),
    VehicleView.REAR: ("the rear of a {}", "a {} seen from behind, with its tail lights"),
}

Prompts = Sequence[Sequence[str]]
"""The kinds of thing in one class, each with its wordings."""


@dataclass(frozen=True, slots=True, eq=False)
class Photo:
    """A picture, and one of the plates in it if it has any."""

    name: str
    image: Image
    plates: tuple[Box, ...] = ()
    """The first is on the vehicle that is meant."""
    group: str = ""
    """Photos of one vehicle share it."""

    @property
    def is_held_out(self) -> bool:
        return zlib.crc32((self.group or self.name).encode()) % 10 == 0


@dataclass(frozen=True, slots=True)
class Labels:
    """The teacher's answers, a row for each photo. The columns are chances, in the enums' order."""

    embeddings: Floats
    colors: Floats
    types: Floats
    views: Floats


def real_vehicles(data: Path) -> Iterator[Photo]:
    """The two largest plates of each picture."""
    for folder, stride in SETS.items():
        for labelled in read_labelled_images(data / folder)[::stride]:
            image = open_picture(labelled.path)
            plates = [(Box(*plate.box), plate.text) for plate in labelled.plates if plate.box]
            plates.sort(key=lambda plate: -plate[0].width)
            name = f"{folder}/{labelled.path.name}"
            for index, (box, _) in enumerate(plates[:2]):
                fit = share_that_fits(surroundings(box), image)
                if box.width >= NARROWEST_PX and fit >= LEAST_FIT_TO_DESCRIBE:
                    boxes = (box, *(other for other, _ in plates if other is not box))
                    yield Photo(f"{name}:{index}", image, boxes, plates[0][1] or name)


def drawn_vehicles(count: int = DRAWN_CARS) -> Iterator[Photo]:
    """The cars of the demo."""
    rng = Random(0)
    for index in range(count):
        car = parked(
            f"AB{rng.randrange(10, 99)}CDE",
            lane_m=rng.choice([LEFT_LANE_M, RIGHT_LANE_M]),
            region=rng.choice(["gb", "gb", "nl", "us"]),
            distance_m=rng.uniform(10.5, 26),
        )
        scene = Scene([car], rng.choice([(720, 576), (960, 540)]))
        yield Photo(f"drawn/{index}", scene.frame(0), (Box.around(scene.plates(0)[0][1]),))


def label(photos: Sequence[Photo], cache_file: Path) -> Labels:
    """Embeddings are kept in `cache_file`, so new prompts or photos cost only themselves."""
    colors = [
        [[f"a photo of a {shade} {body}." for body in ("car", "vehicle")] for shade in shades]
        for shades in (_SHADES.get(color, (color,)) for color in Color)
    ]
    types = [
        [
            [f"a photo of {end}a {body}." for end in ("", "the front of ", "the rear of ")]
            for body in _BODIES[kind]
        ]
        for kind in VehicleType
    ]
    views = [
        [[f"a photo of {end.format(body)}." for end in _ENDS[view]] for body in VehicleType]
        for view in VehicleView
    ]
    colors.append([[text] for text in _COLOR_HIDDEN])
    texts = [text for kinds in colors + types + views for kind in kinds for text in kind]
    known = _embeddings(texts, photos, cache_file)
    seen = np.stack([known[photo.name] for photo in photos])
    odds = [*(_COLOR_ODDS.get(color, 1) for color in Color), 1]
    paints = _chances(seen, colors, known, odds)
    paints = paints[:, :-1] + paints[:, -1:] / len(Color)  # a hidden colour may be any
    return Labels(seen, paints, _chances(seen, types, known), _chances(seen, views, known))


def _chances(
    seen: Floats,
    classes: Sequence[Prompts],
    known: Mapping[str, Floats],
    odds: Sequence[float] = (1,),
) -> Floats:
    """A class scores as its best kind does, and a kind as the mean of its wordings."""
    scores = []
    for kinds in classes:
        meanings = _unit(np.stack([np.mean([known[t] for t in kind], axis=0) for kind in kinds]))
        scores.append((seen @ meanings.T).max(axis=1))
    chances: Floats = softmax(SHARPNESS * np.column_stack(scores) + np.log(odds), axis=1)
    return chances


def _embeddings(texts: Sequence[str], photos: Sequence[Photo], path: Path) -> dict[str, Floats]:
    known: dict[str, Floats] = {}
    if path.exists():
        stored = load_arrays(path)
        known.update(zip(stored["names"].tolist(), stored["rows"], strict=True))
    new_texts = [text for text in texts if text not in known]
    new_photos = [photo for photo in photos if photo.name not in known]
    if new_texts:
        known.update(zip(new_texts, _embed_texts(new_texts), strict=True))
    for start in range(0, len(new_photos), BATCH):
        batch = new_photos[start : start + BATCH]
        known.update(zip((photo.name for photo in batch), _embed_photos(batch), strict=True))
        if start % (25 * BATCH) == 0:
            print(f"labelled {start} of {len(new_photos)}", flush=True)
            _store(known, path)
    _store(known, path)
    return known


def _store(known: Mapping[str, Floats], path: Path) -> None:
    partial = path.with_suffix(".partial.npz")
    np.savez(partial, names=list(known), rows=list(known.values()))
    partial.replace(path)


@torch.inference_mode()
def _embed_texts(texts: list[str]) -> Floats:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(TEACHER)
    tokens = tokenizer(texts, padding="max_length", max_length=64, return_tensors="pt").input_ids
    return _unit(_teacher().text_model(tokens).pooler_output.float().numpy())


@torch.inference_mode()
def _embed_photos(photos: Sequence[Photo]) -> Floats:
    pixels = torch.from_numpy(np.stack([_close_up(photo) for photo in photos]))
    scaled = pixels.permute(0, 3, 1, 2) / 127.5 - 1
    return _unit(_teacher().vision_model(scaled.bfloat16()).pooler_output.float().numpy())


def _close_up(photo: Photo) -> Image:
    """In RGB, and stretched, since the teacher was not taught to ignore black borders."""
    (x, y), metre = photo.plates[0].centre, pixels_per_metre(photo.plates[0])
    part = crop(photo.image, Box(x - metre, y - 1.3 * metre, 2 * metre, 1.8 * metre))
    filtering = cv2.INTER_AREA if part.shape[1] > 224 else cv2.INTER_CUBIC
    return cv2.resize(part, (224, 224), interpolation=filtering)[..., ::-1]


@cache
def _teacher() -> Any:
    from transformers import SiglipModel

    return SiglipModel.from_pretrained(TEACHER, dtype=torch.bfloat16).eval()


def _unit(rows: Floats) -> Floats:
    scaled: Floats = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return scaled
