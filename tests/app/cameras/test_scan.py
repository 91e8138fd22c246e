import re

import cv2
import numpy as np
import pytest

from platewatch.app.cameras.capture.files import FileCapture
from platewatch.app.cameras.capture.video import VideoError
from platewatch.app.cameras.scan import scan_video
from tests.app.cameras.conftest import PLATE
from tests.support.cli import json_lines, run_platewatch
from tests.support.rtsp import H264, ffmpeg, to_h264


def cut(clip, output, share):
    data = clip.read_bytes()
    output.write_bytes(data[: int(share * len(data))])
    return output


def texts(clip, recognizer):
    return [pass_.plate.text for pass_ in scan_video(clip, recognizer)]


def test_good_files_are_read_alike_on_any_number_of_workers(drive_by_clip, parked_clip, tmp_path):
    empty = cut(parked_clip, tmp_path / "empty.mp4", 0)
    arguments = ["scan", drive_by_clip, empty, parked_clip, "--json", "--pictures", tmp_path]
    one, two = (run_platewatch(*arguments, "--workers", workers) for workers in (1, 2))

    assert (one.returncode, one.stderr) == (1, f"error: {empty}: the file is empty\n")
    assert one.stdout == two.stdout
    moving, standing = json_lines(one)
    assert (moving["source"], moving["text"]) == (str(drive_by_clip), PLATE)
    assert 0 < moving["start_s"] < moving["end_s"] < 4
    assert (standing["text"], standing["start_s"]) == (PLATE, 0)
    assert cv2.imread(moving["frame_image"]).shape == (576, 720, 3)


def test_a_person_gets_a_table_within_a_cameras_zones(parked_clip, tmp_path):
    config = tmp_path / "platewatch.toml"
    zone = '{ name = "all", polygon = [[0, 0], [1, 0], [1, 1], [0, 1]] }'
    config.write_text(f'[[cameras]]\nname = "gate"\nsource = 0\nzones = [{zone}]')
    result = run_platewatch("scan", parked_clip, "--config", config, "--camera", "gate")

    heading, row = (re.split(" {2,}", line) for line in result.stdout.splitlines())
    cells = dict(zip(heading, row, strict=True))
    assert (cells["START"], cells["PLATE"], cells["ZONES"]) == ("0:00.00", PLATE, "all")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.mp4", None, "No such file"),
        ("", None, "Is a directory"),
        ("noise.mp4", np.random.default_rng(0).bytes(9999), "not a video"),
        ("notes.txt", b"The gate opens at nine.\n" * 999, "not a video"),
    ],
    ids=["missing", "folder", "noise", "text"],
)
def test_what_is_no_video_gets_its_cause(recognizer, tmp_path, name, content, cause):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(VideoError, match=cause):
        texts(tmp_path / name, recognizer)


def test_a_truncated_video_gives_its_passes_and_then_an_error(recognizer, parked_clip, tmp_path):
    passes = scan_video(cut(parked_clip, tmp_path / "cut.avi", 0.6), recognizer)
    assert next(passes).plate.text == PLATE
    with pytest.raises(VideoError, match=r"cut.avi: truncated: it breaks off at 0\.\d s"):
        next(passes)


@pytest.mark.services
@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", []), ("a.mp4", ["-movflags", "faststart"]), ("a.mkv", [])]
)
def test_truncation_is_told_in_each_container(parked_h264, tmp_path, name, options):
    ffmpeg("-i", parked_h264, "-c", "copy", *options, tmp_path / name)
    assert len(list(FileCapture(tmp_path / name))) == 25
    with pytest.raises(VideoError, match="truncated"):
        list(FileCapture(cut(tmp_path / name, tmp_path / f"cut-{name}", 0.5)))


@pytest.mark.services
def test_a_trimmed_clip_or_one_with_longer_sound_is_whole(parked_clip, tmp_path):
    whole = to_h264(parked_clip, tmp_path / "whole.mp4", "-g", 99)
    ffmpeg("-ss", 0.6, "-i", whole, "-c", "copy", tmp_path / "trimmed.mp4")
    assert len(list(FileCapture(tmp_path / "trimmed.mp4"))) == 10
    ffmpeg("-i", whole, "-f", "lavfi", "-i", "sine=d=4", "-c:v", "copy", tmp_path / "sound.mkv")
    assert len(list(FileCapture(tmp_path / "sound.mkv"))) == 25


@pytest.mark.services
@pytest.mark.parametrize(
    "options",
    [["-vf", "scale=540:576,setsar=4/3"], ["-flags", "+ildct+ilme"]],
    ids=["squeezed", "interlaced"],
)
def test_analogue_pictures_are_read_as_displayed(recognizer, parked_clip, tmp_path, options):
    ffmpeg("-i", parked_clip, *H264, *options, tmp_path / "Überwachung 1.mp4")
    (plain,), (analogue,) = (
        scan_video(clip, recognizer) for clip in (parked_clip, tmp_path / "Überwachung 1.mp4")
    )
    assert analogue.plate.text == PLATE
    assert analogue.plate.box.iou(plain.plate.box) > 0.7
