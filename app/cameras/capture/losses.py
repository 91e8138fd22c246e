"""Tells that a stream is losing packets, which OpenCV hides: it paints over the damage.

Most lost packets leave no trace. But one that starts a frame takes that frame along, and H.264 and
H.265 number their frames. Gaps in timestamps prove nothing, as cameras skip frames by themselves.
"""

import math
import re
from contextlib import suppress

from platewatch.app.cameras.capture.packets import Packet

_H264_SPS = re.compile(rb"\0\0\x01[\x27\x47\x67]")
_H264_SLICE = re.compile(rb"\0\0\x01[\x01\x21\x41\x61\x25\x45\x65]")
_H264_PLAIN_PROFILES = (66, 77, 88)
_H265_SPS = re.compile(rb"\0\0\x01\x42\x01")
_H265_PPS = re.compile(rb"\0\0\x01\x44\x01")
_H265_SLICE = re.compile(rb"\0\0\x01([\x00-\x2a])[\x01-\x07]")
_H265_KEY_TYPES, _H265_IDR_TYPES = range(16, 24), (19, 20)


class _Bits:
    """The fields that follow a match. Raises ValueError past their end."""

    def __init__(self, start: re.Match[bytes], length: int) -> None:
        data = start.string[start.end() : start.end() + length].replace(b"\0\0\3", b"\0\0")
        self._value, self._left = int.from_bytes(data), 8 * len(data)

    def fixed(self, count: int) -> int:
        self._left -= count  # and a shift by less than 0 raises
        value = self._value >> self._left
        self._value -= value << self._left
        return value

    def golomb(self, skipped: int = 0) -> int:
        for _ in range(skipped):
            self.golomb()
        return self.fixed(2 * (self._left - self._value.bit_length()) + 1) - 1


class _H264Numbers:
    """Reads `frame_num`: see sections 7.3.2.1 and 7.3.3 of H.264."""

    def __init__(self, key: bytes) -> None:
        bits = _Bits(_find(_H264_SPS, key), 600)
        profile = bits.fixed(24) >> 16
        bits.golomb()
        if profile not in _H264_PLAIN_PROFILES:
            if bits.golomb() == 3:
                raise ValueError  # no camera sends 4:4:4
            bits.golomb(1)
            for size in [16] * 6 + [64] * 2 if bits.fixed(2) & 1 else ():
                self._skip_scaling_list(bits, size * bits.fixed(1))
        self.bits = min(bits.golomb() + 4, 16)

    @staticmethod
    def _skip_scaling_list(bits: _Bits, size: int) -> None:
        scale = 8
        for _ in range(size):
            code = bits.golomb()
            if not (scale := (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256):
                return

    def of(self, data: bytes) -> int:
        bits = _Bits(_find(_H264_SLICE, data), 16)
        bits.golomb(2)
        return bits.fixed(self.bits)


class _H265Numbers:
    """Reads `slice_pic_order_cnt_lsb`: see sections 7.3.2.2, 7.3.2.3 and 7.3.6.1 of H.265."""

    def __init__(self, key: bytes) -> None:
        bits = _Bits(_find(_H265_SPS, key), 200)
        sublayers = bits.fixed(8) >> 1 & 7
        bits.fixed(96)
        if (sublayers and bits.fixed(16)) or bits.golomb(1) == 3:
            raise ValueError  # nor profiles for each sublayer
        bits.golomb(1)
        self.bits = min(bits.golomb(6 if bits.fixed(1) else 2) + 4, 16)
        bits = _Bits(_find(_H265_PPS, key), 16)
        bits.golomb(1)
        self._output_flag, self._extra_bits = divmod(bits.fixed(5) & 15, 8)

    def of(self, data: bytes) -> int:
        start = _find(_H265_SLICE, data)
        kind, bits = start[1][0] >> 1, _Bits(start, 16)
        if not bits.fixed(1):
            raise ValueError  # it is not the frame's first slice
        bits.fixed(kind in _H265_KEY_TYPES)
        bits.golomb()
        bits.fixed(self._extra_bits)
        bits.golomb()
        bits.fixed(self._output_flag)
        return 0 if kind in _H265_IDR_TYPES else bits.fixed(self.bits)


def _find(pattern: re.Pattern[bytes], data: bytes) -> re.Match[bytes]:
    if not (found := pattern.search(data)):
        raise ValueError
    return found


class GapFinder:
    """Follows one connection's frame numbers. Where it can't read them, it finds no gap."""

    def __init__(self, codec: str) -> None:
        self._reader = _H264Numbers if codec == "h264" else _H265Numbers
        self._numbers: _H264Numbers | _H265Numbers | None = None
        self._last: int | None = None
        self._usual_step = 1 if codec == "h264" else math.inf
        self._newest_s = -math.inf

    def follows_gap(self, packet: Packet) -> bool:
        last, self._last = self._last, None
        if packet.position_s < self._newest_s and self._reader is _H265Numbers:
            self._usual_step = 0  # with B-frames, these numbers come in no order
        self._newest_s = packet.position_s
        with suppress(ValueError):
            if packet.is_start:
                self._numbers = self._reader(packet.data)
            self._last = self._numbers.of(packet.data) if self._numbers else None
        if last is None or self._last is None or not self._numbers or packet.is_key:
            return False
        step = (self._last - last) % 2**self._numbers.bits
        self._usual_step = min(self._usual_step, step or math.inf)
        return 0 < self._usual_step < step
