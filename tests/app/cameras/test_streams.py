"""Cameras that fail and streams that are damaged."""

import threading
import time

import cv2
import pytest

from platewatch.app.cameras.analysis import FrameAnalysis
from platewatch.app.cameras.capture.receiver import Frame
from platewatch.app.cameras.capture.streams import open_stream
from platewatch.app.cameras.capture.video import VideoError
from platewatch.app.cameras.scan import watch
from platewatch.app.settings.camera_url import CameraUrl
from platewatch.models.training.traffic import Scene, drive_by, still, write_clip
from platewatch.pipeline.video.view import View
from tests.app.cameras.conftest import PLATE
from tests.app.cameras.mjpeg import mjpeg_camera
from tests.support.links import link_to
from tests.support.rtsp import H264, H265, RtspServer, ffmpeg, to_h264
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
    with open_stream(url, threading.Event()) as stream:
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
    with link_to(server, loss=0.05) as link:
        fleet.add(link.carry(server.publish(parked_h264)))
        fleet.await_message("seen")
        wait_until(lambda: fleet.status().frames_decoded > 50)
        wait_until(lambda: "packets are being lost" in "".join(fleet.status().problems))
    assert fleet.status().reconnects == 0
    assert fleet.events() == [("seen", PLATE)]


@pytest.mark.services
def test_a_car_in_a_stall_is_read_with_the_time_at_which_it_passed(
    fleet, server, tmp_path, monkeypatch
):
    monkeypatch.setattr("platewatch.app.cameras.capture.receiver.SILENCE_S", 4)
    texts = [PLATE, "LK70XPT", "GV19RSZ", "YE68NMU"]
    cars = Scene([drive_by(text, 2 * turn, duration_s=2) for turn, text in enumerate(texts)])
    clip = to_h264(write_clip(tmp_path / "cars.avi", cars, 8, fps=15), tmp_path / "cars.mp4")
    with link_to(server) as link:
        fleet.add(link.carry(server.publish(clip)))
        fleet.await_state("live")
        link.flowing.clear()
        stalled_s = time.time()
        fleet.await_state("offline", error="no picture for 4 s")
        released_s = time.time()
        link.flowing.set()
        wait_until(
            lambda: any(stalled_s < m.pass_.first_seen_s < released_s - 1 for m in fleet.messages)
        )
        wait_until(lambda: fleet.status().delay_s < 1)
    assert {text for _, text in fleet.events()} <= set(texts)
    assert fleet.status().reconnects == 0


@pytest.mark.services
def test_a_throttled_camera_says_that_it_is_late_and_skips_ahead(
    fleet, server, parked_h264, monkeypatch
):
    monkeypatch.setattr("platewatch.app.cameras.capture.timing.FAR_BEHIND_S", 1)
    monkeypatch.setattr("platewatch.app.cameras.capture.receiver.NOTABLE_LAG_S", 0.5)
    with link_to(server) as link:
        fleet.add(link.carry(server.publish(parked_h264)))
        fleet.await_state("live")
        link.bytes_per_s = parked_h264.stat().st_size / 4
        wait_until(lambda: "s late: the link is too slow" in "".join(fleet.status().problems))
        wait_until(lambda: "skipped ahead" in "".join(fleet.status().problems))
        link.bytes_per_s = None
        wait_until(lambda: fleet.status().reconnects and fleet.status().delay_s < 1)
    assert "vehicles may be missed" in fleet.status().problems[-1]


@pytest.mark.services
def test_cameras_whose_first_key_frame_is_late_say_so_and_are_read(
    fleet, server, parked_clip, tmp_path, monkeypatch
):
    monkeypatch.setattr("platewatch.app.cameras.capture.video.OPEN_TIMEOUT_S", 1)
    monkeypatch.setattr("platewatch.app.cameras.capture.receiver.KEY_FRAME_PATIENCE_S", 0)
    clips = {"h264": H264, "h265": (*H265, "-bf", "0")}
    for name, encoding in clips.items():
        arguments = "-stream_loop", 3, "-i", parked_clip, "-r", 5, *encoding, "-g", 99
        ffmpeg(*arguments, tmp_path / f"{name}.mp4")
    with link_to(server, hides_parameter_sets=True) as link:
        for name in clips:
            fleet.add(link.carry(server.publish(tmp_path / f"{name}.mp4", name)), name)
        wait_until(
            lambda: any("no key frame" in (s.error or "") for s in fleet.statuses().values())
        )
        wait_until(lambda: {message.camera for message in fleet.messages} == set(clips))
    assert {(s.width, s.error) for s in fleet.statuses().values()} == {(720, None)}


@pytest.mark.services
def test_a_live_fragmented_mp4_is_no_recording(fleet, parked_h264, tmp_path):
    fragments = "-c", "copy", "-movflags", "frag_keyframe+empty_moov+default_base_moof"
    ffmpeg("-i", parked_h264, *fragments, tmp_path / "live.mp4")
    with mjpeg_camera("secret", [(tmp_path / "live.mp4").read_bytes()]) as address:
        fleet.add(f"http://cam:secret@{address}/endless")
        assert fleet.await_message("seen").pass_.plate.text == PLATE


@pytest.mark.services
def test_a_program_watches_a_camera_with_no_service(server, parked_h264, recognizer):
    with pytest.raises(VideoError, match="wrong path"):
        next(watch(CameraUrl.parse(server.url()), recognizer))
    before = set(threading.enumerate())
    events = watch(CameraUrl.parse(server.publish(parked_h264)), recognizer)
    seen = next(events)
    events.close()
    assert (seen.type, seen.pass_.plate.text) == ("seen", PLATE)
    wait_until(lambda: set(threading.enumerate()) <= before)


def test_in_damaged_video_a_text_must_show_again_to_make_a_pass(recognizer):
    def events_of(frames):
        events = []
        analysis = FrameAnalysis("gate", recognizer, View(), (), events.append)
        for number, image in enumerate([still(PLATE)] * frames):
            analysis.analyse(Frame(image, number / 10, 1, may_be_damaged=True))
        analysis.finish()
        return [(event.type, event.pass_.plate.text) for event in events]

    assert events_of(8) == []
    assert events_of(20) == [("seen", PLATE), ("left", PLATE)]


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
