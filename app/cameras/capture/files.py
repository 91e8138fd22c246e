"""Video files, and the ways in which they can be unreadable."""

import os
import re
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from platewatch.app.cameras.capture.packets import CODECS, PacketDecoder, read_packets
from platewatch.app.cameras.capture.video import Capture, VideoError, open_file

HEAD_BYTES = 128
MP4_BOXES = (b"ftyp", b"moov", b"moof", b"mdat", b"mfra", b"sidx", b"free", b"wide", b"uuid")
_MATROSKA_SEGMENT = re.compile(rb"\x1a\x45\xdf\xa3.*?\x18\x53\x80\x67\x01(.{7})", re.DOTALL)
MAX_THREADS = 8
NO_VIDEO = "not a video, or one that was never finished"


def is_truncated(path: Path) -> bool:
    """Whether a video file is shorter than its container says.

    FFmpeg plays such a file without complaint. Its count of frames can't tell either: that is a
    guess, and wrong for whole files that were trimmed, or whose sound outlasts their picture.
    This knows MP4, MOV, AVI, Matroska and WebM.
    """
    size, end = path.stat().st_size, 0
    with path.open("rb") as file:
        while end < size and (length := _stated_length(file, end)):
            end += length
    return end > size


def _stated_length(file: BinaryIO, start: int) -> int:
    """Of the part that starts there, or 0 if it states none."""
    file.seek(start)
    head = file.read(HEAD_BYTES).ljust(HEAD_BYTES, b"\0")
    if head.startswith(b"RIFF"):
        return _after_header(8, head[4:8][::-1])
    if segment := _MATROSKA_SEGMENT.match(head):
        return _after_header(segment.end(), segment[1])
    length, kind, long_length = struct.unpack_from(">I4sQ", head)
    return int(long_length if length == 1 else length) if kind in MP4_BOXES else 0


def _after_header(header_length: int, length: bytes) -> int:
    is_unknown = not length.strip(b"\xff")  # as written by a recorder that can't seek back
    return 0 if is_unknown else header_length + int.from_bytes(length)


class FileCapture(Capture):
    """Raises VideoError after the last frame of a truncated file."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        location = _checked_location(path)
        self._is_truncated = path.is_file() and is_truncated(path)
        video = open_file(location, min(threads, MAX_THREADS))
        if video is None:
            raise VideoError("truncated before its index" if self._is_truncated else NO_VIDEO)
        super().__init__(video)
        if self.format.codec == "ansi":  # FFmpeg plays text files
            self.close()
            raise VideoError(NO_VIDEO)
        if self.format.codec in CODECS and not self.stated_frames and path.is_file():
            self.format = replace(self.format, fps=_bare_fps(location) or self.format.fps)
        self.duration_s = self.stated_frames / self.format.fps

    def stamps(self) -> Iterator[float]:
        stamp_s = None
        for stamp_s in super().stamps():
            yield stamp_s
        if stamp_s is None:
            raise VideoError("no frame can be decoded: the video is truncated or damaged")
        if self._is_truncated:
            raise VideoError(f"truncated: it breaks off at {stamp_s:.1f} s")


def _bare_fps(location: str) -> float | None:
    """The rate that a stream with no container states, where FFmpeg assumes 25."""
    with Path(location).open("rb") as file:
        is_bare = file.read(4).startswith((b"\0\0\1", b"\0\0\0\1"))
    if is_bare and (video := open_file(location, 1)):
        with suppress(VideoError), closing(Capture(video)) as capture:
            packets = (replace(p, time_s=p.position_s) for p in read_packets(capture))
            with closing(PacketDecoder(capture.format.codec, packets)) as decoder:
                return decoder.format.fps
    return None


def _checked_location(path: Path) -> str:
    try:
        if path.is_file() or path.is_dir() or not path.exists():  # a pipe can be read only once
            with path.open("rb") as file:
                if not file.read(1):
                    raise VideoError("the file is empty")
        # Absolute, so that FFmpeg takes no part of a name for a protocol.
        return os.fspath(path.absolute()).encode().decode()
    except OSError as error:
        raise VideoError(error.strerror) from None
    except UnicodeError:
        raise VideoError("its name is not valid UTF-8: rename it") from None
