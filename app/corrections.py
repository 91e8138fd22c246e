"""Corrected passes as a labelled folder, zipped, for `train` and `evaluate`."""

import io
import json
from collections.abc import Iterator
from dataclasses import astuple
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from app.storage.passes import Passes
from pipeline.labels import LABELS_FILE, LabelledPlate
from pipeline.plate import Plate


class _Pipe(io.RawIOBase):
    """It can't seek, so `zipfile` never goes back to what has been taken from it."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: Any) -> int:
        self._written += data
        return len(data)

    def take(self) -> bytes:
        taken, self._written = self._written, bytearray()
        return bytes(taken)


def zipped_corrections(passes: Passes) -> Iterator[bytes]:
    """Holds one picture at a time. A pass whose picture is gone is left out."""
    pipe, lines = _Pipe(), []
    with ZipFile(pipe, "w", ZIP_DEFLATED, compresslevel=0) as archive:
        for pass_ in passes.corrected():
            if jpeg := passes.picture(pass_.id, "frame"):
                name = f"images/{pass_.id}.jpg"
                archive.writestr(name, jpeg)
                lines.append(_label_line(name, pass_.plate))
                yield pipe.take()
        archive.writestr(LABELS_FILE, "".join(lines))
    yield pipe.take()


def _label_line(image: str, plate: Plate) -> str:
    label = LabelledPlate(box=astuple(plate.box), corners=plate.corners.tolist(), text=plate.text)
    return json.dumps({"image": image, "plates": [label.model_dump()]}, ensure_ascii=False) + "\n"
