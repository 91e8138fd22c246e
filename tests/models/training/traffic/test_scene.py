import cv2
import pytest

from platewatch.models.training.traffic import Scene, demo_scene, drive_by, still, write_clip
from tests.pipeline.video.camera import Camera, shipped_recognizer


def test_same_time_gives_the_same_picture():
    assert (demo_scene().frame(86_400.5) == demo_scene().frame(86_400.5)).all()


@pytest.mark.parametrize(("text", "region"), [("AB24CDE", "gb"), ("A723BC77", "ru")])
def test_still_shows_its_plate(text, region):
    plates = shipped_recognizer().recognize(still(text, region=region))
    assert [plate.text for plate in plates] == [text]


def test_every_car_of_the_demo_is_read_once():
    scene = demo_scene()
    texts = {text for second in range(20) for text, _ in scene.plates(second)}
    camera = Camera().play(scene.frame, 20).finish()
    read = [pass_.plate.text for pass_ in camera.passes]
    assert len(read) == len(set(read)) >= 5
    assert set(read) <= texts


@pytest.mark.parametrize("name", ["clip.mp4", "clip.avi"])
def test_clip_can_be_played(tmp_path, name):
    path = write_clip(tmp_path / name, Scene([drive_by("AB24CDE")]), duration_s=1, fps=10)
    assert sum(iter(cv2.VideoCapture(path).grab, False)) == 10
