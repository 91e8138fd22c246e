"""Packets that are decoded later, or kept as a pass's clip."""

from contextlib import closing
from dataclasses import replace
from uuid import UUID

import cv2
import pytest

from platewatch.app.cameras.capture.files import FileCapture
from platewatch.app.cameras.capture.losses import GapFinder
from platewatch.app.cameras.capture.packets import PacketDecoder, read_packets
from platewatch.app.cameras.clips import to_mp4
from platewatch.app.cameras.messages import ClipMessage
from platewatch.app.cameras.scan import scan_video
from platewatch.app.settings.cameras import CameraConfig
from tests.app.cameras.conftest import PLATE
from tests.support.rtsp import H264, H265, ffmpeg, to_h264
from tests.support.server import running_service
from tests.support.waiting import wait_until

pytestmark = pytest.mark.services

ENCODINGS = {
    "h264": H264,
    "h264 with B-frames": (*H264, "-bf", "2"),
    "h265 with B-frames and open GOPs": (*H265, "-g", "10"),
}


@pytest.fixture(scope="module", params=ENCODINGS)
def video(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("packets") / "video.mp4"
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=160x120:d=12", *ENCODINGS[request.param], path)
    return path


def frames_of(path):
    with closing(FileCapture(path)) as capture:
        return [capture.picture() for _ in capture]


def packets_of(path):
    with closing(FileCapture(path)) as capture:
        return [replace(p, time_s=p.position_s) for p in read_packets(capture)], capture.format


def test_decoding_resumes_at_any_key_frame_with_the_same_pictures_and_times(video):
    whole, (packets, form) = frames_of(video), packets_of(video)
    keys = [packet.number for packet in packets if packet.is_key]
    chosen = [*packets[:14], *packets[keys[17] :][:14], *packets[keys[28] :]]
    with closing(PacketDecoder(form.codec, iter(chosen))) as decoder:
        decoded = {round(time_s * 25): decoder.picture() for time_s in decoder}
    for key in (packets[0], packets[keys[17]], packets[keys[28]]):
        for place in range(round(key.time_s * 25), round(key.time_s * 25) + 5):
            assert cv2.norm(decoded[place], whole[place]) == 0


@pytest.mark.parametrize(
    "encoding",
    [
        H264,
        (*H264, "-preset", "medium", "-bf", "3", "-x264-params", "cqm=jvt:slices=2"),
        (*H264, "-preset", "medium", "-x264-params", f"cqm4={','.join(map(str, range(6, 22)))}"),
        (*H265, "-x265-params", "log-level=none:bframes=0"),
        (*H265, "-x265-params", "log-level=none:bframes=0:open-gop=0:temporal-layers=1"),
    ],
)
def test_a_lost_frame_is_told_from_one_that_the_camera_skipped(tmp_path, encoding):
    uneven = "testsrc2=s=164x122:d=6,select='mod(n,7)'"
    ffmpeg("-f", "lavfi", "-i", uneven, "-vsync", "vfr", *encoding, "-g", 40, tmp_path / "a.mp4")
    packets, form = packets_of(tmp_path / "a.mp4")
    assert not any(map(GapFinder(form.codec).follows_gap, packets))
    assert any(map(GapFinder(form.codec).follows_gap, packets[:50] + packets[55:]))
    for length in range(40):
        finder = GapFinder(form.codec)
        assert not any(finder.follows_gap(replace(p, data=p.data[:length])) for p in packets[:2])


def test_whole_video_shows_no_loss(video):
    packets, form = packets_of(video)
    assert not any(map(GapFinder(form.codec).follows_gap, packets))


def test_a_clip_has_the_streams_own_pictures_in_order_and_seeks(video, tmp_path):
    whole, (packets, form) = frames_of(video), packets_of(video)
    key = [packet for packet in packets if packet.is_key][3]
    (clip := tmp_path / "clip.mp4").write_bytes(to_mp4(packets[key.number :][:60], form))

    first, frames = round(key.time_s * 25), frames_of(clip)
    assert [cv2.norm(*pair) for pair in zip(frames[:50], whole[first:][:50], strict=True)] == [
        0
    ] * 50
    player = cv2.VideoCapture(clip)
    player.set(cv2.CAP_PROP_POS_FRAMES, 35)
    assert cv2.norm(player.read()[1], frames[35]) == 0
    assert b"stss" in clip.read_bytes(), "its key frames are listed"


def test_a_passes_clip_is_served_upright_in_ranges_and_shows_its_plate(
    server, parked_clip, recognizer, tmp_path, monkeypatch
):
    monkeypatch.setattr("platewatch.app.cameras.clips.AFTER_S", 0.5)
    on_its_side = to_h264(parked_clip, tmp_path / "side.mp4", "-vf", "transpose=cclock")
    camera = CameraConfig(name="gate", source=server.publish(on_its_side), clips=True, rotation=90)
    with running_service(tmp_path, [camera]) as service:
        url = wait_until(lambda: next((p["clip"] for p in service.get("/v1/plates")["items"]), 0))
        whole = service.http.get(url)
        (clip := tmp_path / "clip.mp4").write_bytes(mp4 := whole.content)

        def part(wanted, **headers):
            reply = service.http.get(url, headers={"Range": wanted} | headers)
            return reply.status_code, reply.content

        assert whole.headers["Content-Type"] == "video/mp4"
        assert part("bytes=0-1") == (206, mp4[:2])
        assert part("bytes=-9") == part(f"bytes={len(mp4) - 9}-") == (206, mp4[-9:])
        assert part(f"bytes={len(mp4)}-") == (416, b"")
        assert part("lines=1") == part("bytes=0-1", **{"If-Range": '"old"'}) == (200, mp4)
        assert service.http.get(f"/v1/plates/{UUID(int=1)}/clip.mp4").status_code == 404
    assert frames_of(clip)[0].shape == (576, 720, 3)
    assert [pass_.plate.text for pass_ in scan_video(clip, recognizer)] == [PLATE]


def test_a_stream_that_ends_gives_its_clip_and_one_that_has_none_says_so(
    make_fleet, parked_h264, drive_by_clip
):
    with_packets, with_jpegs = make_fleet(), make_fleet()
    with_packets.add(str(parked_h264), clips=True)
    with_jpegs.add(str(drive_by_clip), clips=True)
    assert with_jpegs.await_state("live").problems == ["clips need H.264 or H.265"]
    with_packets.await_state("ended")
    seen, *_, clip = with_packets.messages
    assert (type(clip), clip.pass_id) == (ClipMessage, seen.pass_.id)


@pytest.mark.parametrize(("encoding", "name", "fps"), [(H264, "a.h264", 12), (H265, "a.h265", 30)])
def test_a_bare_stream_runs_at_its_own_rate(tmp_path, encoding, name, fps):
    ffmpeg("-f", "lavfi", "-i", f"testsrc2=s=160x120:d=2:r={fps}", *encoding, tmp_path / name)
    assert list(FileCapture(tmp_path / name))[-1] == pytest.approx(2 - 1 / fps)
