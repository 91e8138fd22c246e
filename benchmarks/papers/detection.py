"""ROC curves of the anomaly detector, over the settings of Harris and Niblack."""

from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
from sklearn.metrics import auc, roc_curve

from benchmarks.papers.output import panels, report
from benchmarks.speed import SCENE_SETS
from platewatch.models.training.classic.detector import (
    COARSE,
    Examples,
    fit_anomaly_detector,
    gather_examples,
)
from platewatch.models.training.classic.scenes import BoxedScene, is_scene, rescaled
from platewatch.models.training.pictures import open_picture
from platewatch.pipeline.classic.regions import RegionFinder
from platewatch.pipeline.geometry import Box, Floats
from platewatch.pipeline.labels import read_labelled_images

FRAMES_A_SET = 40
TRAINING_SCENES = 400
SETTINGS = {
    "harris_window_px": (3, 7, 11),
    "niblack_block_px": (20, 60, 120),
    "niblack_k": (-0.3, 0.3, 0.9),
}
LEAST_SENSITIVITY = 0.9


@dataclass(frozen=True, slots=True, eq=False)
class Roc:
    sensitivity: Floats
    specificity: Floats
    regions_a_frame: float
    plates_covered: float

    def thresholds(self) -> list[int]:
        """The paper's three rules: a least sensitivity, the greatest sum, and the balance."""
        return [
            int(np.argmax(self.sensitivity >= LEAST_SENSITIVITY)),
            int(np.argmax(self.sensitivity + self.specificity)),
            int(np.argmin(np.abs(self.sensitivity - self.specificity))),
        ]

    def cells(self) -> list[str]:
        area = auc(1 - self.specificity, self.sensitivity)
        rules = [
            f"{self.sensitivity[i]:.0%} / {self.specificity[i]:.0%}" for i in self.thresholds()
        ]
        return [f"{self.regions_a_frame:.0f}", f"{self.plates_covered:.1%}", f"{area:.3f}", *rules]


def run(data: Path, plots: Path) -> None:
    training, frames = _training_scenes(data), scored_frames(data)
    finders = {
        (name, value): replace(RegionFinder(), **{name: value})
        for name, values in SETTINGS.items()
        for value in values
    }
    rocs = {finder: _roc(finder, training, frames) for finder in set(finders.values())}
    report(
        "The anomaly detector: sensitivity / specificity under each threshold rule",
        ["setting", "value", "regions", "plates covered", "area", "least 90%", "sum", "balance"],
        [[name, str(value), *rocs[finder].cells()] for (name, value), finder in finders.items()],
    )
    with panels(plots / "roc.svg", len(SETTINGS)) as axes:
        for axis, (name, values) in zip(axes, SETTINGS.items(), strict=True):
            for value in values:
                roc = rocs[finders[name, value]]
                marked = {"marker": "o", "markevery": roc.thresholds(), "markersize": 3}
                axis.plot(1 - roc.specificity, roc.sensitivity, label=str(value), **marked)
            axis.set(title=name, xlabel="1 - specificity", ylabel="sensitivity")
            axis.legend()


def scored_frames(data: Path) -> list[BoxedScene]:
    """200 frames of 720x576, as in the paper."""
    return [
        BoxedScene.of(open_picture(photo.path), [Box(*p.box) for p in photo.plates if p.box])
        for name in SCENE_SETS
        for photo in read_labelled_images(data / "test" / name)[:FRAMES_A_SET]
    ]


def share_covered(frames: list[BoxedScene], boxes: list[Floats], least_iou: float) -> float:
    """The share of frames in which some box lies on a plate."""
    pairs = zip(frames, boxes, strict=True)
    return float(np.mean([frame.nearest(b)[1].max(initial=0) >= least_iou for frame, b in pairs]))


def _training_scenes(data: Path) -> list[BoxedScene]:
    folders = [data / "train" / name for name in ("world-openimages", "cn-ccpd-scenes")]
    photos = [p for folder in folders for p in read_labelled_images(folder) if is_scene(p)]
    rng = Random(0)
    return [BoxedScene.of(*rescaled(photo, rng)) for photo in rng.sample(photos, TRAINING_SCENES)]


def _roc(finder: RegionFinder, training: list[BoxedScene], frames: list[BoxedScene]) -> Roc:
    detector = fit_anomaly_detector(_plate_regions(finder, training).descriptors)
    regions = [finder.find(frame.pyramid) for frame in frames]
    examples = gather_examples(frames, regions, COARSE.hog)
    is_plate = examples.ious >= COARSE.plate_iou
    clear = is_plate | (examples.ious < COARSE.clutter_iou)
    scores = -detector.strangeness(examples.descriptors[clear])
    false_rate, true_rate, _ = roc_curve(is_plate[clear], scores)
    covered = share_covered(frames, regions, COARSE.plate_iou)
    return Roc(true_rate, 1 - false_rate, len(is_plate) / len(frames), covered)


def _plate_regions(finder: RegionFinder, scenes: list[BoxedScene]) -> Examples:
    found = [(scene, finder.find(scene.pyramid)) for scene in scenes]
    on_plates = [boxes[scene.nearest(boxes)[1] >= COARSE.plate_iou] for scene, boxes in found]
    return gather_examples(scenes, on_plates, COARSE.hog)
