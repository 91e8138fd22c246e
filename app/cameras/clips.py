"""A few seconds around each pass as an MP4, from the camera's own packets and with no encoding."""

import logging
import math
import struct
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from uuid import UUID

import cv2
import numpy as np

from platewatch.app.cameras.capture.packets import CODECS, Packet, PacketBuffer
from platewatch.app.cameras.capture.timing import WALL_CLOCK
from platewatch.app.cameras.capture.video import VideoFormat
from platewatch.app.cameras.messages import ClipMessage
from platewatch.pipeline.video.passes import EventType, PassEvent
from platewatch.pipeline.video.view import Rotation

BEFORE_S = 2
"""And then back to a key frame."""
AFTER_S = 3
NOT_WRITTEN = "clips can't be made: the folder for temporary files is full or read-only"

logger = logging.getLogger(__name__)


class ClipRecorder:
    """Cuts a clip once its last packet has come. Any thread may use it."""

    def __init__(self, buffer: PacketBuffer, send: Callable[[ClipMessage], None]) -> None:
        self.problem: str | None = None
        self._buffer = buffer
        self._send = send
        self._moments_s: dict[UUID, float] = {}
        self._texts: dict[UUID, str] = {}
        self._lock = Lock()

    def note(self, event: PassEvent) -> None:
        """A pass gets a clip when it is seen, and another if later reads change its text."""
        id, text = event.pass_.id, event.pass_.plate.text
        with self._lock:
            if event.type == EventType.SEEN or self._texts.get(id, text) != text:
                self._moments_s[id] = WALL_CLOCK.uptime_of(event.pass_.last_seen_s)
            self._texts[id] = text
            if event.type == EventType.LEFT:
                del self._texts[id]

    def cut(self, form: VideoFormat, rotation: Rotation, now_s: float = math.inf) -> None:
        """Those that are complete by `now_s`. With none, all, since no more packets will come."""
        with self._lock:
            for id in [id for id, at_s in self._moments_s.items() if at_s + AFTER_S <= now_s]:
                if packets := self._around(self._moments_s.pop(id)):
                    self._write(id, packets, form, rotation)

    def _around(self, moment_s: float) -> list[Packet]:
        held = self._buffer.since(moment_s - BEFORE_S)
        packets = list(takewhile(lambda packet: packet.time_s <= moment_s + AFTER_S, held))
        if len(packets) > 1 and packets[0].is_key and packets[0].time_s <= moment_s + 0.01:
            return packets
        if held and not held[0].is_key:
            self.problem = "clips can't be made: shorten the camera's key frame interval"
        return []

    def _write(
        self, id: UUID, packets: Sequence[Packet], form: VideoFormat, rotation: Rotation
    ) -> None:
        try:
            self._send(ClipMessage(id, _turned(to_mp4(packets, form), rotation)))
            self.problem = None
        except OSError as error:
            if not self.problem:
                logger.warning("A clip was lost: %s", error)
            self.problem = NOT_WRITTEN


def to_mp4(packets: Sequence[Packet], form: VideoFormat) -> bytes:
    """From a key frame on, at their average rate. Raises OSError."""
    # Frames that are shown before the key frame build on earlier ones.
    packets = [packet for packet in packets if packet.position_s >= packets[0].position_s]
    places = np.argsort(np.argsort([packet.position_s for packet in packets], kind="stable"))
    span_s = max(packet.time_s for packet in packets) - packets[0].time_s
    fps = round((len(packets) - 1) / span_s, 1) if span_s > 1 else form.fps
    tag = cv2.VideoWriter.fourcc(*CODECS[form.codec].mp4_tag)
    with TemporaryDirectory(prefix="platewatch-") as folder:  # OpenCV writes only to files
        path, size = Path(folder, "clip.mp4"), (form.width, form.height)
        # OpenCV also marks a key frame at this interval, which by default is 1.
        raw = [cv2.VIDEOWRITER_PROP_RAW_VIDEO, 1, cv2.VIDEOWRITER_PROP_KEY_INTERVAL, len(packets)]
        writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, tag, fps, size, raw)
        writer.set(cv2.VIDEOWRITER_PROP_DTS_DELAY, int(max(np.arange(len(places)) - places)))
        for packet, place in zip(packets, places, strict=True):
            writer.set(cv2.VIDEOWRITER_PROP_KEY_FLAG, int(packet.is_key))
            writer.set(cv2.VIDEOWRITER_PROP_PTS, int(place))
            writer.write(np.frombuffer(packet.data, np.uint8)[None])
        writer.release()
        mp4 = path.read_bytes()
    if _index_start(mp4) is None:  # OpenCV reports no failed write
        raise OSError("the MP4 has no index")
    return mp4


def _index_start(mp4: bytes) -> int | None:
    start = 0
    while start + 8 <= len(mp4):
        length, kind = struct.unpack_from(">I4s", mp4, start)
        if kind == b"moov":
            return start if start + length <= len(mp4) else None
        start += max(length, 8)
    return None


def _turned(mp4: bytes, rotation: Rotation) -> bytes:
    """Players turn a video by the matrix in its track's header."""
    if not rotation:
        return mp4
    cos, sin = (round(f(math.radians(rotation))) << 16 for f in (math.cos, math.sin))
    start = mp4.index(b"tkhd", _index_start(mp4)) + 44
    return mp4[:start] + struct.pack(">5i", cos, sin, 0, -sin, cos) + mp4[start + 20 :]
