import cv2
import numpy as np

from platewatch.app.stills.annotation import GREEN
from platewatch.models.training.traffic import Scene, drive_by, write_clip
from tests.support.cli import run_platewatch


def test_an_annotated_video_has_every_frame_and_marks_the_plate(tmp_path):
    clip = write_clip(tmp_path / "drive.avi", Scene([drive_by("AB12CDE", start_s=1)]), 4, fps=10)
    result = run_platewatch("scan", clip, "--annotate", tmp_path / "marked")
    assert "AB12CDE" in result.stdout and " car " in result.stdout, result.stderr
    video = cv2.VideoCapture(tmp_path / "marked/drive.avi.plates.mp4")
    frames = [video.read()[1] for _ in range(round(video.get(cv2.CAP_PROP_FRAME_COUNT)))]
    marked = [(abs(frame - np.array(GREEN)).max(axis=2) < 25).sum() > 500 for frame in frames]
    assert (len(frames), video.get(cv2.CAP_PROP_FPS)) == (40, 10)
    assert not any(marked[:10]) and sum(marked) >= 5
