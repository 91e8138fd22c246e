"""Finds plates: regions, then HOG, the anomaly detector and three rounds of refinement."""

import math
from dataclasses import dataclass

import numpy as np

from platewatch.pipeline.classic.descriptors import Hog
from platewatch.pipeline.classic.machines import AnomalyDetector, Pca, Svm
from platewatch.pipeline.classic.regions import (
    Pyramid,
    RegionFinder,
    as_box,
    best_apart,
    shifted,
    to_grey,
)
from platewatch.pipeline.engine import Detection
from platewatch.pipeline.geometry import Floats, Image

COARSE_HOG = Hog(patch_size=(32, 16), cells=(8, 4))
FINE_HOG = Hog(patch_size=(72, 32), cells=(12, 8))
REGIONS_A_BATCH = 128
SHORTLIST = 16
"""How many regions get a closer look in a frame of `USUAL_PIXELS`."""
USUAL_PIXELS = 720 * 576
SAME_REGION_IOU = 0.6
SAME_PLATE_IOU = 0.25
LEAST_SCORE = -0.15
LEAST_BEST_SCORE = -0.7
"""A frame's best region gets the benefit of the doubt: reading it is cheap."""
LEAST_SIDE_PX = 8


@dataclass(frozen=True, slots=True, eq=False)
class Refiner:
    pca: Pca
    svm: Svm
    """Five machines: plate against clutter, then the four numbers of a shift."""

    def refine(self, boxes: Floats, descriptors: Floats) -> tuple[Floats, Floats]:
        """Better boxes, and a score for each: about 1 for a plate and -1 for clutter."""
        outputs = self.svm.scores(self.pca.reduce(descriptors))
        return shifted(boxes, outputs[:, 1:]), outputs[:, 0]


@dataclass(frozen=True, slots=True, eq=False)
class ClassicDetector:
    anomaly: AnomalyDetector
    coarse: Refiner
    fine: Refiner
    final: Refiner

    def detect(self, image: Image) -> list[Detection]:
        if min(image.shape[:2]) < LEAST_SIDE_PX:
            return []
        pyramid = Pyramid(to_grey(image))
        boxes = shortlist(pyramid, RegionFinder().find(pyramid), self.anomaly, self.coarse)
        boxes, _ = look_closer(pyramid, boxes, self.fine, SAME_REGION_IOU)
        boxes, scores = look_closer(pyramid, boxes, self.final, SAME_PLATE_IOU)
        return [
            Detection(as_box(box).corners, 1 / (1 + math.exp(-4 * score)))
            for rank, (box, score) in enumerate(zip(boxes, scores.tolist(), strict=True))
            if score > (LEAST_SCORE if rank else LEAST_BEST_SCORE)
        ]


def shortlist(
    pyramid: Pyramid, regions: Floats, anomaly: AnomalyDetector, refiner: Refiner
) -> Floats:
    """The regions most like plates, moved towards them."""
    refined = []
    for batch in np.array_split(regions, 1 + len(regions) // REGIONS_A_BATCH):
        descriptors = COARSE_HOG.describe(pyramid, batch)
        usual = anomaly.accepts(descriptors)
        refined.append(refiner.refine(batch[usual], descriptors[usual]))
    boxes, scores = (np.concatenate(parts) for parts in zip(*refined, strict=True))
    count = round(SHORTLIST * max(1, pyramid.levels[0].size / USUAL_PIXELS))
    return boxes[best_apart(boxes, scores, SAME_REGION_IOU, count)]


def look_closer(
    pyramid: Pyramid, boxes: Floats, refiner: Refiner, most_iou: float
) -> tuple[Floats, Floats]:
    """The better half of the boxes, refined, and their scores."""
    boxes, scores = refiner.refine(boxes, FINE_HOG.describe(pyramid, boxes))
    kept = best_apart(boxes, scores, most_iou, max(SHORTLIST, len(boxes)) // 2)
    return boxes[kept], scores[kept]
