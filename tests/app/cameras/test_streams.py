"""Cameras that fail and streams that are damaged."""

from threading import Event

import cv2
import pytest

from platewatch.app.cameras.capture.streams import open_stream
from platewatch.app.settings.camera_url import CameraUrl
from platewatch.models.training.traffic import still
from tests.app.cameras.conftest import PLATE
from tests.app.cameras.lossy import lossy_link
from tests.app.cameras.mjpeg import mjpeg_camera
from tests.support.rtsp import H264, RtspServer, ffmpeg
from tests.support.waiting import free_port, wait_until


@pytest.mark.services
def test_a_camera_comes_back_from_absent_killed_and_frozen(
    fleet, parked_h264, tmp_path, monkeypatch
):
    monkeypatch.setattr("platewatch.app.cameras.capture.video.READ_TIMEOUT_S", 1)
    monkeypatch.setattr("platewatch.app.cameras.capture.receiver.LAST_RETRY_S", 0.3)
    server = RtspServer(tmp_path)
    fleet.add(server.url())
    fleet.await_state("offline", error="refused the connection")
    with server:
        fleet.await_state("offline", error="wrong path")
        server.publish(parked_h264)
        fleet.await_message("seen")

        server.kill()
        assert fleet.await_state("offline", error="refused the connection").fps == 0
        server.start()
        server.publish(parked_h264)
        fleet.await_state("live")

        server.freeze()
        fleet.await_state("offline", error="no picture for 1 s")
        server.thaw()
        fleet.await_state("live")
        fleet.await_analysed(5)

    assert fleet.status().reconnects >= 2
    assert fleet.events() == [("seen", PLATE)]


@pytest.mark.services
def test_h265_joined_between_key_frames_starts_at_a_whole_picture(server, parked_clip, tmp_path):
    x265 = ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "bframes=0:log-level=none"]
    ffmpeg("-i", parked_clip, "-pix_fmt", "yuv420p", "-s", "360x288", *x265, tmp_path / "265.mp4")
    url = CameraUrl.parse(server.publish(tmp_path / "265.mp4"))
    whole = cv2.resize(still(PLATE), (360, 288))
    with open_stream(url, Event()) as stream:
        next(stream.times)
        assert cv2.absdiff(stream.video.picture(), whole).mean() < 8


@pytest.mark.services
def test_changes_of_size_and_pixel_format_are_outlived(fleet, server, parked_clip, tmp_path):
    changing = tmp_path / "changing.h264"
    for size, pixels in [("720x576", "yuv444p"), ("720x576", "yuv420p"), ("960x768", "yuv420p10")]:
        ffmpeg(
            "-i", parked_clip, "-t", 0.4, *H264, "-s", size, "-pix_fmt", pixels, tmp_path / "a.h264"
        )
        with changing.open("ab") as file:
            file.write((tmp_path / "a.h264").read_bytes())
    ffmpeg("-r", 25, "-i", changing, "-c", "copy", tmp_path / "changing.ts")

    fleet.add(server.publish(tmp_path / "changing.ts"))
    fleet.await_message("seen")
    wait_until(lambda: fleet.status().frames_decoded > 60)
    assert fleet.events() == [("seen", PLATE)]


@pytest.mark.services
def test_lost_packets_make_no_junk(fleet, server, parked_h264):
    url = server.publish(parked_h264)
    with lossy_link(server.port, loss=0.05) as port:
        fleet.add(url.replace(str(server.port), str(port)))
        fleet.await_message("seen")
        wait_until(lambda: fleet.status().frames_decoded > 50)
    assert fleet.status().reconnects == 0
    assert fleet.events() == [("seen", PLATE)]


def test_mjpeg_with_broken_pictures_and_changing_colour_formats_stays_connected(fleet):
    samplings = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420]
    options = [[cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling] for sampling in samplings]
    jpegs = [cv2.imencode(".jpg", still(PLATE), option)[1].tobytes() for option in options]
    with mjpeg_camera("secret", [*jpegs, jpegs[0][:300], *jpegs]) as address:
        fleet.add(f"http://cam:secret@{address}/video")
        fleet.await_message("seen")
        wait_until(lambda: fleet.status().frames_decoded > 12)
    assert (fleet.status().reconnects, fleet.events()) == (0, [("seen", PLATE)])


def test_a_snapshot_or_a_recording_is_not_taken_for_a_camera(fleet, parked_clip, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")  # which is to be ignored
    snapshot = cv2.imencode(".jpg", still(PLATE))[1].tobytes()
    for content, cause in [
        (snapshot, "a single picture"),
        (parked_clip.read_bytes(), "a recording"),
    ]:
        with mjpeg_camera("secret", [content]) as address:
            fleet.add(f"http://cam:secret@{address}/file")
            assert fleet.await_state("offline", error=cause)
