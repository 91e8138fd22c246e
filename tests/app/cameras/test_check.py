import cv2
import numpy as np
import pytest

from platewatch.app.cameras.health import ADVICE, MIRRORED, NO_PLATES
from platewatch.app.cameras.messages import PictureFault
from platewatch.app.cameras.pool import RecognitionPool
from platewatch.app.cameras.setup.check import check_camera
from platewatch.app.settings.camera_source import Drawn
from platewatch.app.settings.cameras import CameraConfig
from platewatch.models.training.traffic import Scene, still, write_clip
from platewatch.pipeline.video.passes import Reason
from tests.app.cameras.conftest import PLATE
from tests.support.cli import run_platewatch
from tests.support.rtsp import PASSWORD

CAR = still(PLATE)


class Picture(Scene):
    def __init__(self, image):
        super().__init__(size=image.shape[1::-1])
        object.__setattr__(self, "frame", lambda _: image)


@pytest.mark.services
def test_a_good_camera_is_described_and_needs_no_change(server, parked_h264):
    url = server.publish(parked_h264)
    result = run_platewatch("check", url, "--seconds", 1)

    assert result.returncode == 0
    for fact in ["h264, 720x576, ", PLATE, "nothing to change"]:
        assert fact in result.stdout
    assert PASSWORD not in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("image", "seconds", "advice"),
    [
        (cv2.resize(CAR, (432, 346), interpolation=cv2.INTER_AREA), 1, ADVICE[Reason.TOO_SMALL]),
        (cv2.blur(CAR, (9, 1)), 1, ADVICE[Reason.BLURRED]),
        (Scene().frame(0), 1, NO_PLATES),
        (np.zeros_like(CAR), 3, ADVICE[PictureFault.BLACK]),
        (cv2.flip(CAR, 1), 3, f"{MIRRORED.capitalize()}."),
    ],
    ids=["small", "blurred", "empty", "black", "mirrored"],
)
def test_a_poor_picture_gets_advice(recognizer, tmp_path, image, seconds, advice):
    clip = write_clip(tmp_path / "clip.avi", Picture(image), seconds, fps=10)
    report = check_camera(CameraConfig(name="gate", source=str(clip)), recognizer)
    assert report.ok
    assert advice in report.advice[:2]


def test_recognition_can_run_on_the_services_pool(recognizer):
    pool = RecognitionPool(1)
    config = CameraConfig(name="gate", source=Drawn(lambda _: CAR.copy()))
    report = check_camera(config, recognizer, 1, pool.submit)
    pool.close()
    assert report.plates == (PLATE,)
    assert cv2.imdecode(np.frombuffer(report.jpeg, np.uint8), cv2.IMREAD_COLOR).shape == CAR.shape
