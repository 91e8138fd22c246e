"""Makes the folder that the accuracy benchmarks and the papers' experiments read.

python -m benchmarks.data generate DATA
python -m benchmarks.data convert DATA [--openalpr DIR] [--easypr DIR] [--ccpd DIR]
"""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from pathlib import Path
from random import Random
from string import digits
from typing import Annotated
from xml.etree import ElementTree

import cv2
import numpy as np
import typer

from platewatch.app.stills.images import read_image
from platewatch.models.training.synthesis.camera import degrade
from platewatch.models.training.synthesis.mounting import mount
from platewatch.models.training.synthesis.placing import random_pose
from platewatch.models.training.synthesis.plates import PlateArtist
from platewatch.models.training.traffic import Scene
from platewatch.pipeline.classic.lines import ink_mask
from platewatch.pipeline.classic.regions import to_grey
from platewatch.pipeline.geometry import Box, Image, crop
from platewatch.pipeline.labels import LABELS_FILE

FRAME = (720, 576)
TILE_PX = 20
GENERATED_REGIONS = {"ru": "ru", "eu": "de", "us": "us", "br": "br"}
CCPD_PICTURES = 2000
CCPD_PROVINCES = "皖沪津渝冀晋蒙辽吉黑苏浙京闽赣鲁豫鄂湘粤桂琼川贵云藏陕甘青宁新警学"
CCPD_OTHERS = "ABCDEFGHJKLMNPQRSTUVWXYZ" + digits
_EASYPR_NAMES = """
    cuan e gan gan1 gui gui1 hei hu ji jin jing jl liao lu meng min ning qing qiong shan su sx wan
    xiang xin yu yu1 yue yun zang zhe
"""
_EASYPR_SIGNS = "川鄂赣甘贵桂黑沪冀津京吉辽鲁蒙闽宁青琼陕苏晋皖湘新豫渝粤云藏浙"
EASYPR_PROVINCES = dict(zip(_EASYPR_NAMES.split(), _EASYPR_SIGNS, strict=True))

Photo = tuple[Image, list[tuple[Box, str]]]
Folder = Annotated[Path | None, typer.Option(exists=True, file_okay=False)]

cli = typer.Typer(add_completion=False)


@cli.command()
def generate(data: Path, scenes: int = 50, samples: int = 40) -> None:
    """Drawn plates on a drawn street. They are in the typefaces that the models trained on."""
    artist, rng = PlateArtist(), Random(0)
    for name, region in GENERATED_REGIONS.items():
        _write_set(data / "test" / name, (_drawn(artist, rng, region) for _ in range(scenes)))
    regions = rng.choices(list(GENERATED_REGIONS.values()), k=4 * scenes)
    _write_set(data / "train" / "drawn", (_drawn(artist, rng, region) for region in regions))
    tiles: dict[str, list[Image]] = defaultdict(list)
    for _ in range(20 * samples):
        plate = artist.draw(rng, rng.choice(["de", "gb", "br"]), worn=True)
        grey = to_grey(degrade(plate.image, rng, severity=0.3))
        for character, box in zip(plate.text, plate.character_boxes, strict=True):
            if character.isascii() and character not in "IO" and len(tiles[character]) < samples:
                tiles[character].append(_tile(crop(grey, box)))
    (data / "characters").mkdir(exist_ok=True)
    for character, row in tiles.items():
        cv2.imwrite(data / "characters" / f"{character}.png", np.hstack(row))


@cli.command()
def convert(
    data: Path, openalpr: Folder = None, easypr: Folder = None, ccpd: Folder = None
) -> None:
    """Clones of openalpr/benchmarks and of EasyPR with its ann.7z unpacked, and CCPD's pictures."""
    for region in ("eu", "us", "br") if openalpr else ():
        labels = _found(Path(openalpr, "endtoend", region), "*.txt")
        _write_set(data / "test" / region, map(_framed, map(_openalpr_photo, labels)))
    if easypr:
        _write_set(data / "test" / "cn", map(_framed, _easypr_photos(easypr)))
        for tile in _found(easypr / "resources/train/ann", "*/*.*g"):
            name = tile.parent.name
            folder = data / "characters" / EASYPR_PROVINCES.get(name.removeprefix("zh_"), name)
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(tile, folder)
    if ccpd:
        pictures = _found(ccpd, "**/*-*-*-*-*-*-*.jpg")
        chosen = Random(0).sample(pictures, min(len(pictures), CCPD_PICTURES))
        _write_set(data / "train" / "cn-ccpd", map(_ccpd_photo, chosen))


def _drawn(artist: PlateArtist, rng: Random, region: str) -> Photo:
    plate, scene = artist.draw(rng, region, worn=True), Scene([], FRAME).frame(0).copy()
    centre = np.multiply(FRAME, (rng.uniform(0.3, 0.7), rng.uniform(0.3, 0.8)))
    aspect = plate.image.shape[1] / plate.image.shape[0]
    corners = random_pose(rng, aspect, rng.uniform(80, 180)) + centre
    mount(scene, plate.image, corners, artist.case, rng)
    return degrade(scene, rng, severity=0.4), [(Box.around(corners), plate.text)]


def _tile(character: Image) -> Image:
    """Binarised, light on black, in the middle of a square."""
    ink = 1 - ink_mask(character)
    above = (side := max(ink.shape) + 2) - len(ink)
    beside = side - ink.shape[1]
    square = np.pad(
        255 * ink, [(above // 2, above - above // 2), (beside // 2, beside - beside // 2)]
    )
    return cv2.resize(square, (TILE_PX, TILE_PX), interpolation=cv2.INTER_AREA)


def _found(folder: Path, pattern: str) -> list[Path]:
    if not (paths := sorted(folder.glob(pattern))):
        raise typer.BadParameter(f"{folder} holds no {pattern}")
    return paths


def _openalpr_photo(label: Path) -> Photo:
    name, *box, text = label.read_text().splitlines()[0].split("\t")
    return read_image(label.with_name(name)), [(Box(*map(float, box)), text)]


def _easypr_photos(clone: Path) -> Iterator[Photo]:
    (labels,) = _found(clone / "resources/image/general_test", "GroundTruth_others.xml")
    # The file declares Latin-1, and is UTF-8.
    for image in ElementTree.fromstring(labels.read_text("utf-8").partition("?>")[2]):
        plates = []
        for tag in image.iter("taggedRectangle"):
            x, y, width, height = (float(tag.attrib[key]) for key in ("x", "y", "width", "height"))
            text = str(tag.text).rpartition(":")[2]
            plates.append((Box(x - width / 2, y - height / 2, width, height), text))
        if plates and (path := labels.with_name(f"{image.findtext('imageName')}.jpg")).exists():
            yield read_image(path), plates


def _ccpd_photo(path: Path) -> Photo:
    """Its name holds its box, and the index of each character."""
    _, _, box, _, number, *_ = path.stem.split("-")
    left, top, right, bottom = map(int, box.replace("&", "_").split("_"))
    province, *others = map(int, number.split("_"))
    text = CCPD_PROVINCES[province] + "".join(CCPD_OTHERS[index] for index in others)
    return read_image(path), [(Box(left, top, right - left, bottom - top), text)]


def _framed(photo: Photo) -> Photo:
    """Scaled to fit the papers' 720x576, and padded."""
    image, plates = photo
    scale = min(FRAME[0] / image.shape[1], FRAME[1] / len(image))
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    framed = np.pad(image, [(0, FRAME[1] - len(image)), (0, FRAME[0] - image.shape[1]), (0, 0)])
    return framed, [(Box(*(scale * side for side in astuple(box))), text) for box, text in plates]


def _write_set(folder: Path, photos: Iterable[Photo]) -> None:
    (folder / "images").mkdir(parents=True, exist_ok=True)
    with (folder / LABELS_FILE).open("w", encoding="utf-8") as labels:
        for number, (image, plates) in enumerate(photos):
            cv2.imwrite(folder / (name := f"images/{number:04}.jpg"), image)
            listed = [{"box": list(map(float, astuple(box))), "text": text} for box, text in plates]
            print(json.dumps({"image": name, "plates": listed}, ensure_ascii=False), file=labels)


if __name__ == "__main__":
    cli()
