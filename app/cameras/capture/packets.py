"""H.264 and H.265 as packets, which cost almost nothing until they are decoded."""

import io
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from threading import Lock

from platewatch.app.cameras.capture.video import Capture, VideoError, VideoFormat, open_reader
from platewatch.pipeline.geometry import Image

HOLD_S = 12
MAX_HELD_BYTES = 48 * 2**20
MAX_REORDER_S = 1
MAX_KEY_FRAME_WAIT_S = 15
"""Some streams have none, and refresh their picture a strip at a time."""
MAX_PACKETS_A_PICTURE = 500
UNDECODABLE = "the camera sends video that can't be decoded: set it to plain H.264 or H.265"


@dataclass(frozen=True, slots=True)
class Codec:
    matroska_id: bytes
    mp4_tag: str
    parameter_set: re.Pattern[bytes]
    end_of_sequence: bytes


CODECS = {
    "h264": Codec(
        b"V_MPEG4/ISO/AVC", "avc1", re.compile(rb"\0\0\x01[\x27\x47\x67]"), b"\0\0\1\x0a"
    ),
    "hevc": Codec(b"V_MPEGH/ISO/HEVC", "hvc1", re.compile(rb"\0\0\x01\x42\x01"), b"\0\0\1\x48\1"),
}


@dataclass(frozen=True, slots=True)
class Packet:
    """One encoded frame."""

    number: int
    data: bytes = field(repr=False)
    is_key: bool
    is_start: bool
    """Whether to start decoding here. What comes before a key frame decodes to grey, if at all."""
    position_s: float
    """By the stream's timestamps. With B-frames, packets come out of this order."""
    time_s: float = 0
    """Of its capture, as an uptime."""


PacketFilter = Callable[[Iterator[Packet]], Iterator[Packet]]
"""Takes all of a connection's packets, and gives those that are to be decoded."""


def read_packets(capture: Capture) -> Iterator[Packet]:
    """In place of its frames. Each key frame has the parameter sets that decoding needs."""
    codec, parameters = CODECS[capture.format.codec], capture.stop_decoding()
    may_start_anywhere = bool(parameters)
    newest_s = shift_s = last_stamp_s = 0.0
    for number, stamp_s in enumerate(capture.stamps()):
        if not number:
            shift_s = -stamp_s
        elif stamp_s == last_stamp_s or stamp_s + shift_s < newest_s - MAX_REORDER_S:
            shift_s = newest_s + 1 / capture.format.fps - stamp_s  # it is missing, or was reset
        position_s, last_stamp_s = stamp_s + shift_s, stamp_s
        newest_s = max(newest_s, position_s)
        data, is_key = capture.packet()
        is_start = is_key or (may_start_anywhere and position_s > MAX_KEY_FRAME_WAIT_S)
        if is_start:
            may_start_anywhere = False
            data = data if codec.parameter_set.search(data) else parameters + data
        yield Packet(number, data, is_key, is_start, position_s)


class PacketBuffer:
    """A stream's last seconds, from a key frame on. Any thread may use it."""

    def __init__(self) -> None:
        self._groups: deque[list[Packet]] = deque()
        self._bytes = 0
        self._lock = Lock()

    @property
    def has_start(self) -> bool:
        """False if key frames are too far apart to hold. The next packet then empties it."""
        return bool(self._groups) and self._groups[0][0].is_key and self._bytes <= MAX_HELD_BYTES

    def fill(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        """With one connection's packets, each of which is passed on once it is held."""
        for count, packet in enumerate(packets):
            with self._lock:
                if not (count and self.has_start):
                    self._groups, self._bytes = deque(), 0
                self._add(packet)
            yield packet

    def since(self, start_s: float) -> list[Packet]:
        """From the last key frame at or before that time, or else from the oldest."""
        with self._lock:
            groups = list(self._groups)
            first = max(sum(group[0].time_s <= start_s for group in groups) - 1, 0)
            return list(chain.from_iterable(groups[first:]))

    def _add(self, packet: Packet) -> None:
        groups = self._groups
        if packet.is_key or not groups:
            groups.append([])
        groups[-1].append(packet)
        self._bytes += len(packet.data)
        while len(groups) > 1 and (
            groups[1][0].time_s < packet.time_s - HOLD_S or self._bytes > MAX_HELD_BYTES
        ):
            self._bytes -= sum(len(old.data) for old in groups.popleft())


class PacketDecoder:
    """Iterating decodes each frame in turn, and gives its packet's `time_s`.

    It asks for packets as it needs them. After a gap, they must go on with a key frame.
    """

    def __init__(self, codec: str, packets: Iterator[Packet]) -> None:
        self._feed = _MatroskaFeed(CODECS[codec], packets)
        video = open_reader(self._feed)
        if video is None:
            raise self._feed.error or VideoError(UNDECODABLE)
        self._capture = Capture(video)
        self.format: VideoFormat = self._capture.format

    def __iter__(self) -> Iterator[float]:
        time_s = start_s = self._feed.start_s
        for stamp_s in self._capture.stamps():
            self._feed.packets_since_picture = 0
            time_s = max(time_s, start_s + stamp_s)
            yield time_s
        if self._feed.error:
            raise self._feed.error

    def picture(self) -> Image | None:
        return self._capture.picture()

    def close(self) -> None:
        self._capture.close()


class _MatroskaFeed(io.BufferedIOBase):
    """Packets as the endless file that OpenCV needs to decode them.

    Unlike a bare stream, Matroska carries each packet's time through to its frame, and says where
    the packet ends, so that no frame waits for the next.
    """

    def __init__(self, codec: Codec, packets: Iterator[Packet]) -> None:
        self.error: BaseException | None = None
        """What the packets raised. It must not unwind through OpenCV."""
        self.start_s = 0.0
        self.packets_since_picture = 0
        self._codec = codec
        self._packets = packets
        self._number: int | None = None
        track = _element("D7", b"\1"), _element("83", b"\1"), _element("86", codec.matroska_id)
        self._unread = io.BytesIO(
            _element("1A45DFA3", _element("4282", b"matroska"))
            + bytes.fromhex("18538067 FF")  # a segment of unknown length
            + _element("1549A966", _element("2AD7B1", (1000).to_bytes(2)))  # in microseconds
            + _element("1654AE6B", _element("AE", *track))
        )

    def read(self, size: int | None = -1) -> bytes:
        if data := self._unread.read(size):
            return data
        try:
            packet = None if self.error else next(self._packets, None)
            self._unread = io.BytesIO(self._cluster(packet) if packet else b"")
        except BaseException as error:
            self.error = error
        return self._unread.read(size)

    def seek(self, offset: int, whence: int = 0) -> int:
        return -1

    def _cluster(self, packet: Packet) -> bytes:
        self.packets_since_picture += 1
        if self.packets_since_picture > MAX_PACKETS_A_PICTURE:
            raise VideoError(UNDECODABLE)
        if self._number is None:
            self.start_s = packet.time_s
        is_after_gap = self._number not in (None, packet.number - 1)
        self._number = packet.number
        time_us = max(0, round((packet.time_s - self.start_s) * 1e6))
        head = b"\x81\0\0\x80" if packet.is_key else b"\x81\0\0\0"
        reset = self._codec.end_of_sequence if is_after_gap else b""
        block = _element("A3", head, reset, packet.data)
        return _element("1F43B675", _element("E7", time_us.to_bytes(8)), block)


def _element(id: str, *parts: bytes) -> bytes:
    return b"".join([bytes.fromhex(id), b"\1", sum(map(len, parts)).to_bytes(7), *parts])
