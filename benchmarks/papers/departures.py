"""What each addition to the papers gains, one after another."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.papers.detection import scene_sets, scored_frames, share_covered
from benchmarks.papers.output import report
from platewatch.models.training.classic.scenes import BoxedScene
from platewatch.models.training.pictures import open_picture
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.classic.characters import CharacterModel, Row
from platewatch.pipeline.classic.deskew import cut_strip, deskew, upright_strip
from platewatch.pipeline.classic.detector import COARSE_HOG, SAME_PLATE_IOU, ClassicDetector
from platewatch.pipeline.classic.engine import load_classic_engine, load_published_engine
from platewatch.pipeline.classic.layouts import Layout, divide, find_layouts
from platewatch.pipeline.classic.published import PublishedRegions
from platewatch.pipeline.classic.reader import ClassicReader
from platewatch.pipeline.classic.regions import (
    RegionFinder,
    as_row,
    best_apart,
)
from platewatch.pipeline.engine import Detector
from platewatch.pipeline.formats.decoder import Decoder
from platewatch.pipeline.geometry import Box, Corners, Floats, Image, part_of
from platewatch.pipeline.labels import read_labelled_images

REGIONS_KEPT = 2


def run(data: Path) -> None:
    engine, frames = load_classic_engine(), scored_frames(data)
    rows = []
    for name, find in _finders(engine.detector).items():
        boxes = [find(frame) for frame in frames]
        count, found = np.mean([len(b) for b in boxes]), share_covered(frames, boxes, 0.5)
        rows.append([name, f"{count:.1f}", f"{found:.1%}"])
    report("Finding", ["method", "regions a frame", "plates found"], rows)

    outcomes = [
        outcome for folder in scene_sets(data) for outcome in _outcomes(folder, engine.reader)
    ]
    rows = [[name, f"{np.mean([o[name] for o in outcomes]):.1%}"] for name in outcomes[0]]
    report("Reading from the labelled box", ["method", "whole plates right"], rows)


def _finders(detector: ClassicDetector) -> dict[str, Callable[[BoxedScene], Floats]]:
    def literal(frame: BoxedScene) -> Floats:
        return PublishedRegions().find(frame.pyramid.levels[0])

    def one_scale(frame: BoxedScene) -> Floats:
        return RegionFinder().find_at(frame.pyramid.levels[0])

    def least_strange(frame: BoxedScene) -> Floats:
        boxes = RegionFinder().find(frame.pyramid)
        strangeness = detector.anomaly.strangeness(COARSE_HOG.describe(frame.pyramid, boxes))
        return boxes[best_apart(boxes, -strangeness, SAME_PLATE_IOU, REGIONS_KEPT)]

    def detected(detector: Detector) -> Callable[[BoxedScene], Floats]:
        def find(frame: BoxedScene) -> Floats:
            found = detector.detect(frame.pyramid.levels[0])
            return np.array([as_row(detection.box) for detection in found]).reshape(-1, 4)

        return find

    return {
        "Harris and Niblack as published": literal,
        "the least anomalous of those": detected(load_published_engine().detector),
        "+ fourth root, pooling, four thresholds": one_scale,
        "+ every scale": lambda frame: RegionFinder().find(frame.pyramid),
        "the two least anomalous of those": least_strange,
        "+ refinement, in place of the two least anomalous": detected(detector),
    }


def _outcomes(folder: Path, reader: ClassicReader) -> Iterator[dict[str, bool]]:
    free, formats = Decoder(), Decoder([folder.name])
    published = load_published_engine().reader
    for photo in read_labelled_images(folder):
        image = open_picture(photo.path)
        for plate in (plate for plate in photo.plates if plate.text and plate.box):
            ways = _ways_to_read(image, Box(*plate.box).corners, reader.characters)
            as_published = free.decode(published.read(image, Box(*plate.box).corners))
            texts = {"as published": next((read.text for read in as_published), "")} | {
                name: _plain_text(layouts, reader.characters) for name, layouts in ways.items()
            }
            readings = reader.readings(list(ways.values())[-1], 1)
            for name, decoder in {"+ all formats": free, "+ the region's formats": formats}.items():
                texts[name] = next((read.text for read in decoder.decode(readings)), "")
            yield {name: fold_twins(text) == fold_twins(plate.text) for name, text in texts.items()}


def _ways_to_read(image: Image, box: Corners, model: CharacterModel) -> dict[str, list[Layout]]:
    middle = part_of(box, -0.1, 0.17, 1.1, 0.83)
    level = [Row.of(cut_strip(image, middle, dark_ink), model) for dark_ink in (True, False)]
    deskewed = [Row.of(upright_strip(image, band), model) for band in deskew(image, box)]
    return {
        "our energy and characters, with a cut at every seam": _best(
            [_every_cut(row) for row in level]
        ),
        "+ choosing among cuts": _best([divide(row) for row in level]),
        "+ deskewing": _best([divide(row) for row in deskewed]),
        "+ refitting, and two rows": find_layouts(image, box, model),
    }


def _every_cut(row: Row) -> list[Layout]:
    """Only the pieces with no other piece inside them, less those that are no character."""
    lefts, rights = row.spans.T
    holds = (lefts[:, None] <= lefts) & (rights[:, None] >= rights)
    return divide(replace(row, odds=np.where(holds.sum(axis=1) == 1, row.odds, -np.inf)))


def _best(by_row: list[list[Layout]]) -> list[Layout]:
    return sorted((layout for row in by_row for layout in row), key=lambda layout: -layout.score)


def _plain_text(layouts: list[Layout], model: CharacterModel) -> str:
    return "".join(model.classes[1 + layouts[0].chances.argmax(axis=1)]) if layouts else ""
