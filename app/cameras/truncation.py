"""Whether a video file is shorter than its container says.

FFmpeg plays such a file without complaint. Its count of frames can't tell either: that is a
guess, and wrong for whole files that were trimmed, or whose sound outlasts their picture.
"""

import re
import struct
from pathlib import Path
from typing import BinaryIO

HEAD_BYTES = 128
MP4_BOXES = (b"ftyp", b"moov", b"moof", b"mdat", b"mfra", b"sidx", b"free", b"wide", b"uuid")
_MATROSKA_SEGMENT = re.compile(rb"\x1a\x45\xdf\xa3.*?\x18\x53\x80\x67\x01(.{7})", re.DOTALL)


def is_truncated(path: Path) -> bool:
    """Knows MP4, MOV, AVI, Matroska and WebM."""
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
