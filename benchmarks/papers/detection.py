"""The paper's ROC curves of its anomaly detector, over the settings of Harris and Niblack."""

from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
from sklearn.metrics import auc, roc_curve

from benchmarks.papers.output import panels, report
from platewatch.models.training.classic.published import fit_detector
from platewatch.models.training.classic.scenes import BoxedScene, is_scene, rescaled
from platewatch.models.training.pictures import open_picture
from platewatch.pipeline.classic.published import PublishedDetector, PublishedRegions, plain_hog
from platewatch.pipeline.geometry import Box, Floats
from platewatch.pipeline.labels import read_labelled_images

FRAMES = 200
TRAINING_SCENES = 400
SETTINGS = {
    "harris_window_px": (3, 7, 11),
    "niblack_block_px": (10, 20, 40),
    "niblack_k": (-0.3, -0.1, 0.2),
}
PLATE_IOU = 0.4
CLUTTER_IOU = 0.1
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
    detector, frames = fit_detector(training_scenes(data)), scored_frames(data)
    finders = {
        (name, value): replace(PublishedRegions(), **{name: value})
        for name, values in SETTINGS.items()
        for value in values
    }
    rocs = {finder: _roc(finder, detector, frames) for finder in set(finders.values())}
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


def scene_sets(data: Path) -> list[Path]:
    """Each is named by its region."""
    return sorted((data / "test").glob("??"))


def scored_frames(data: Path) -> list[BoxedScene]:
    """200 frames of 720x576, as in the paper."""
    return [
        BoxedScene.of(open_picture(photo.path), [Box(*p.box) for p in photo.plates if p.box])
        for folder in scene_sets(data)
        for photo in read_labelled_images(folder)[: FRAMES // len(scene_sets(data))]
    ]


def share_covered(frames: list[BoxedScene], boxes: list[Floats], least_iou: float) -> float:
    """The share of frames in which some box lies on a plate."""
    pairs = zip(frames, boxes, strict=True)
    return float(np.mean([frame.nearest(b)[1].max(initial=0) >= least_iou for frame, b in pairs]))


def training_scenes(data: Path) -> list[BoxedScene]:
    folders = sorted((data / "train").iterdir())
    photos = [p for f in folders for p in read_labelled_images(f) if p.plates and is_scene(p)]
    rng = Random(0)
    chosen = rng.sample(photos, min(len(photos), TRAINING_SCENES))
    return [BoxedScene.of(*rescaled(photo, rng)) for photo in chosen]


def _roc(finder: PublishedRegions, detector: PublishedDetector, frames: list[BoxedScene]) -> Roc:
    """The regions seldom cover a plate, so the labelled boxes stand among them as plates."""
    regions = [finder.find(frame.pyramid.levels[0]) for frame in frames]
    is_plate, scores = [], []
    for frame, boxes in zip(frames, regions, strict=True):
        clutter = boxes[frame.nearest(boxes)[1] < CLUTTER_IOU]
        is_plate += [True] * len(frame.plates) + [False] * len(clutter)
        described = plain_hog(frame.pyramid, np.vstack([frame.plates, clutter]))
        scores += list(-detector.strangeness(described))
    false_rate, true_rate, _ = roc_curve(is_plate, scores)
    count = float(np.mean([len(boxes) for boxes in regions]))
    return Roc(true_rate, 1 - false_rate, count, share_covered(frames, regions, PLATE_IOU))
