"""Each stage of the classic engine as a picture, to see why a plate was or was not read."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from platewatch.pipeline.classic.characters import Row
from platewatch.pipeline.classic.deskew import TEXT_ROWS, deskew, upright_strip
from platewatch.pipeline.classic.detector import (
    COARSE_HOG,
    LEAST_SIDE_PX,
    ClassicDetector,
    shortlist,
)
from platewatch.pipeline.classic.layouts import Layout, find_layouts
from platewatch.pipeline.classic.reader import ClassicReader
from platewatch.pipeline.classic.regions import Pyramid, RegionFinder, as_box, to_grey
from platewatch.pipeline.classic.segmentation import SeamCutter
from platewatch.pipeline.engine import Engine
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Box, Corners, Floats, Image

GREEN, RED = (0, 200, 0), (0, 0, 255)
ZOOM = 4

Pictures = Iterator[tuple[str, Image]]


def stage_pictures(engine: Engine, image: Image) -> Pictures:
    """Names fit for files, in the order of the stages, with BGR pictures."""
    detector, reader = engine.detector, engine.reader
    if not isinstance(detector, ClassicDetector) or not isinstance(reader, ClassicReader):
        raise PlatewatchError("only the classic engine has stages to show: use --engine classic")
    yield from _search(detector, image)
    outlines = [detection.corners for detection in detector.detect(image)]
    yield "6-plates", _outlined(image, map(Box.around, outlines))
    for number, outline in enumerate(outlines or [Box.of_image(image).corners], start=1):
        for name, picture in _reading(reader, image, outline):
            yield f"7-plate{number}-{name}", picture


def _search(detector: ClassicDetector, image: Image) -> Pictures:
    finder, pyramid = RegionFinder(), Pyramid(to_grey(image))
    if min(image.shape[:2]) < LEAST_SIDE_PX:
        return
    strength, size = finder.corner_strength(pyramid.levels[0]), image.shape[1::-1]
    yield "1-harris", cv2.resize(_heat(strength), size)
    yield "2-niblack", cv2.resize(_heat(np.sum(finder.masks(strength), axis=0)), size)
    regions = finder.find(pyramid)
    yield "3-regions", _outlined(image, map(as_box, regions))
    usual = regions[detector.anomaly.accepts(COARSE_HOG.describe(pyramid, regions))]
    yield "4-not-anomalies", _outlined(image, map(as_box, usual))
    listed = shortlist(pyramid, regions, detector.anomaly, detector.coarse)
    yield "5-shortlist", _outlined(image, map(as_box, listed))


def _reading(reader: ClassicReader, image: Image, outline: Corners) -> Pictures:
    if layouts := find_layouts(image, outline, reader.characters):
        rows = [line.row for line in layouts[0].lines]
    else:
        rows = [
            Row.of(upright_strip(image, band), reader.characters) for band in deskew(image, outline)
        ]
    for number, row in enumerate(rows, start=1):
        yield f"row{number}-1-deskewed", _zoomed(row.strip.grey)
        yield f"row{number}-2-energy", _zoomed(_heat(SeamCutter().energy(row.ink)))
        yield f"row{number}-3-seams", _with_seams(row)
    if layouts:
        yield from _chosen(layouts[0])


def _with_seams(row: Row) -> Image:
    seams, _ = SeamCutter().seams(row.ink)
    ys = np.arange(TEXT_ROWS.start, TEXT_ROWS.stop)
    paths = [((np.column_stack([xs, ys]) + 0.5) * ZOOM).astype(np.int32) for xs in seams]
    return cv2.polylines(_zoomed(row.strip.grey), paths, False, RED)


def _chosen(layout: Layout) -> Pictures:
    top, height = TEXT_ROWS.start * ZOOM, (TEXT_ROWS.stop - TEXT_ROWS.start) * ZOOM
    for number, line in enumerate(layout.lines, start=1):
        spans = (line.row.spans[line.pieces] * ZOOM).tolist()
        boxes = [Box(left, top, right - left, height) for left, right in spans]
        yield f"row{number}-4-characters", _outlined(_zoomed(line.row.strip.grey), boxes)


def _outlined(image: Image, boxes: Iterable[Box]) -> Image:
    outlines = [box.corners.round().astype(np.int32) for box in boxes]
    return cv2.polylines(image.copy(), outlines, True, GREEN)


def _heat(values: Floats) -> Image:
    levels = cv2.convertScaleAbs(values.astype(np.float32), alpha=255 / max(values.max(), 1e-6))
    return cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)


def _zoomed(image: Image) -> Image:
    zoomed = cv2.resize(image, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_NEAREST)
    return zoomed if zoomed.ndim == 3 else cv2.cvtColor(zoomed, cv2.COLOR_GRAY2BGR)
