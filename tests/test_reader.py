import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import PIL.Image
import pytest

import platewatch
from platewatch.models.training.traffic import Scene, drive_by, still, write_clip

PLATE = "AB12CDE"


@pytest.fixture(scope="module")
def reader():
    return platewatch.Reader(regions=["gb"])


@pytest.fixture(scope="module")
def frame():
    return still(PLATE)


def test_every_form_of_a_picture_reads_alike_from_several_threads(reader, frame, tmp_path):
    cv2.imwrite(path := tmp_path / "car.png", frame)
    grey, read_only = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), frame.copy()
    read_only.flags.writeable = False
    arrays = [frame, grey, grey[..., None], cv2.cvtColor(frame, cv2.COLOR_BGR2BGRA), read_only]
    strided = [
        np.asfortranarray(frame),
        frame.repeat(2, 1)[:, ::2],
        frame[..., ::-1].copy()[..., ::-1],
    ]
    files = [path, str(path), path.read_bytes(), PIL.Image.open(path)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(reader.read, 2 * (arrays + strided) + files))
    assert {tuple(plate.text for plate in plates) for plates in found} == {(PLATE,)}


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "cv2.imread"),
        (np.zeros((9, 9, 3)), "uint8"),
        (np.zeros((3, 90, 90), np.uint8), r"not \(3, 90, 90\)"),
        (np.zeros((0, 9, 3), np.uint8), "shape"),
        (np.zeros(9, np.uint8), "shape"),
        ([[1, 2]], "not list"),
        ("absent.jpg", "No such file"),
        (b"text", "not a picture"),
    ],
)
def test_what_it_cannot_take_is_named(reader, image, cause):
    with pytest.raises(platewatch.PlatewatchError, match=cause):
        reader.read(image)


def test_a_wrong_argument_is_named():
    with pytest.raises(platewatch.PlatewatchError, match="unknown region 'atlantis'"):
        platewatch.Reader("atlantis")


def test_the_vehicle_is_looked_at_only_when_asked_for(reader, frame):
    assert reader.read(frame)[0].vehicle is None
    assert reader.read(frame, vehicle=True)[0].vehicle.type == "car"


def test_a_video_gives_each_vehicle_once_and_a_missing_one_an_error(reader, tmp_path):
    clip = write_clip(tmp_path / "drive.avi", Scene([drive_by(PLATE, start_s=0)]), 4)
    events = list(reader.watch(clip))
    assert [(event.type, event.plate.text) for event in events] == [
        ("seen", PLATE),
        ("left", PLATE),
    ]
    assert events[1].pictures.frame.shape == (576, 720, 3)
    with pytest.raises(platewatch.PlatewatchError, match=r"absent\.mp4"):
        next(reader.watch(tmp_path / "absent.mp4"))


def test_importing_loads_nothing_heavy_and_reading_changes_nothing_global():
    program = """
import logging, sys, threading
import platewatch
assert not {"numpy", "cv2", "pydantic"} & set(sys.modules)
import cv2
cv2.setNumThreads(3)
platewatch.Reader()
assert (cv2.getNumThreads(), threading.active_count(), logging.root.handlers) == (3, 1, [])
assert not {"fastapi", "sqlalchemy", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
