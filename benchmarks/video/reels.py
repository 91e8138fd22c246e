"""Clips of made passes, one every four seconds, encoded as a camera would encode them."""

import hashlib
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from random import Random

import cv2
import numpy as np

from benchmarks.video.shots import SLOT_S, VIEW, Shot, Subject, any_shot, slow_shot, subjects
from platewatch.app.stills.images import read_image
from platewatch.models.training.synthesis.camera import add_noise
from platewatch.models.training.traffic.street import street
from platewatch.pipeline.geometry import Box, Image
from platewatch.pipeline.labels import read_labelled_images

FPS = 25
SD, FULL_HD = (720, 576), (1920, 1080)
BITRATES = {SD: "2M", FULL_HD: "4M"}
SHUTTER_S = 1 / 250
SENSOR_NOISE = 3
PASSES_A_REEL = 13
REELS_BY_REGION = {"eu": 3, "us": 3, "br": 3, "ru": 4, "cn": 3}


@dataclass(frozen=True, slots=True)
class Reel:
    region: str | None
    shots: tuple[Shot | None, ...]
    """One for each slot. None leaves the street empty."""
    size: tuple[int, int] = SD

    @property
    def duration_s(self) -> float:
        return len(self.shots) * SLOT_S

    def plate_box(self, time_s: float) -> Box | None:
        """In this reel's pixels. A wider picture shows more at the sides."""
        slot, into_s = divmod(time_s, SLOT_S)
        shot = self.shots[int(slot) % len(self.shots)]
        if not shot or not (box := shot.plate_box(into_s)):
            return None
        scale = self.size[1] / VIEW.height
        x, y = box.centre[0] * self.size[0] / VIEW.width, box.centre[1] * scale
        width, height = box.width * scale, box.height * scale
        return Box(x - width / 2, y - height / 2, width, height)

    def clip(self, folder: Path) -> Path:
        """Made on first use, and kept."""
        path = folder / f"{hashlib.sha256(repr(self).encode()).hexdigest()[:12]}.mp4"
        if not path.exists():
            unfinished = path.with_suffix(".part.mp4")
            _encode(self._frames(), self.size, unfinished)
            unfinished.rename(path)
        return path

    def _frames(self) -> Iterator[Image]:
        rng = Random(0)
        for index in range(round(self.duration_s * FPS)):
            time_s = index / FPS
            frame = street(self.size).copy()
            shot, box = self.shots[int(time_s / SLOT_S)], self.plate_box(time_s)
            if shot and box:
                _draw(frame, shot, box)
                frame = _blur(frame, box, self.plate_box(time_s + SHUTTER_S) or box)
            yield add_noise(frame, rng, SENSOR_NOISE)


def traffic_reels(test_data: Path) -> list[Reel]:
    """Sixteen, in an order that mixes the regions."""
    by_turn = []
    for region, count in REELS_BY_REGION.items():
        shots = [any_shot(subject) for subject in subjects(test_data / region)]
        for turn in range(count):
            own = tuple(shots[turn * PASSES_A_REEL :][:PASSES_A_REEL])
            by_turn.append((turn, Reel(region, own)))
    return [reel for _, reel in sorted(by_turn, key=lambda pair: pair[0])]


def full_hd_reels(test_data: Path) -> list[Reel]:
    """Fewer and shorter, since they are slow to make."""
    return [Reel(reel.region, reel.shots[:5], FULL_HD) for reel in traffic_reels(test_data)[:8]]


def plateless_reel(test_data: Path) -> Reel:
    """Streets and road signs, moved as if each had a plate in its middle."""
    photos = [image.path for image in read_labelled_images(test_data / "no-plates")[:26]]
    middles = [Box.of_image(read_image(photo)).centre for photo in photos]
    boxes = [Box(x - 50, y - 10, 100, 20) for x, y in middles]
    fakes = map(Subject, photos, boxes, (photo.stem for photo in photos))
    return Reel(None, tuple(map(any_shot, fakes)))


def busy_reel(test_data: Path) -> Reel:
    return Reel("eu", tuple(map(slow_shot, subjects(test_data / "eu")[:8])))


def empty_reel() -> Reel:
    return Reel(None, (None,) * 8)


def _draw(frame: Image, shot: Shot, box: Box) -> None:
    source = shot.subject.box
    scale = box.width / source.width
    photo = _photo(shot.subject.photo)
    if scale < 0.7:  # warping does not filter
        photo = cv2.GaussianBlur(photo, (5, 5), 0.4 / scale)
    matrix = np.array([[scale, 0, box.x - scale * source.x], [0, scale, box.y - scale * source.y]])
    size = frame.shape[1::-1]
    cv2.warpAffine(photo, matrix, size, frame, borderMode=cv2.BORDER_TRANSPARENT)


def _blur(frame: Image, box: Box, later: Box) -> Image:
    """The smear of the time for which the shutter is open."""
    smear = np.abs(np.subtract(later.centre, box.centre)).clip(0, 8)
    width, height = (1 + smear.round()).astype(int).tolist()
    return cv2.blur(frame, (width, height))


@lru_cache(maxsize=1)
def _photo(path: Path) -> Image:
    return read_image(path)


def _encode(frames: Iterator[Image], size: tuple[int, int], path: Path) -> None:
    rate = BITRATES[size]
    command = f"ffmpeg -v error -y -f rawvideo -pix_fmt yuv420p -s {size[0]}x{size[1]} -r {FPS}"
    command += f" -i - -c:v libx264 -preset superfast -threads 1 -bf 0 -g {2 * FPS}"
    command += f" -b:v {rate} -maxrate {rate} -bufsize {rate}"
    with subprocess.Popen([*command.split(), path], stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin
        for frame in frames:
            encoder.stdin.write(cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420).data)
    if encoder.returncode:
        raise subprocess.CalledProcessError(encoder.returncode, command)
