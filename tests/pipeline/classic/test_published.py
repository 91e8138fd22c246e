import cv2
import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from platewatch.models.training.classic.published import fit_machines
from platewatch.pipeline.classic.published import segments, simplified_sift
from platewatch.pipeline.engines import EngineName, load_engine
from platewatch.pipeline.formats.decoder import Decoder
from platewatch.pipeline.geometry import Box


def lettered(text):
    plate = np.full((40, 30 * len(text) + 10), 230, np.uint8)
    for place, character in enumerate(text):
        cv2.putText(plate, character, (9 + 30 * place, 34), 20, cv2.FontFace("sans"), 36, 500)
    return plate


def test_the_descriptor_is_the_papers_formula_pixel_by_pixel():
    standard = np.pad(np.random.default_rng(0).integers(0, 255, (12, 12), np.uint8), 2)
    pixels, expected = standard.astype(float), np.zeros((8, 4, 4))
    for y, x in np.ndindex(14, 14):
        dx, dy = pixels[y + 1, x + 2] - pixels[y + 1, x], pixels[y + 2, x + 1] - pixels[y, x + 1]
        apart = np.angle(np.exp(1j * (np.arctan2(dy, dx) - np.arange(8) * np.pi / 4)))
        direction = np.maximum(0, 1 - abs(apart) / (np.pi / 4))
        down, across = (np.maximum(0, 1 - abs(p + 1.5 - np.arange(2, 16, 4)) / 4) for p in (y, x))
        gaussian = np.exp(-((x - 6.5) ** 2 + (y - 6.5) ** 2) / (2 * 8**2))
        expected += np.hypot(dx, dy) * gaussian * np.einsum("d,i,j->dij", direction, down, across)
    assert simplified_sift(standard) == pytest.approx(
        expected.ravel() / np.linalg.norm(expected), abs=0.003
    )


def test_the_machines_are_scikit_learns_against_the_rest():
    points, labels = make_blobs(60, centers=4, cluster_std=3, random_state=0)
    theirs = OneVsRestClassifier(SVC(C=4, gamma=1 / (2 * 8))).fit(points[:40], labels[:40])
    ours = fit_machines(points[:40], labels[:40], penalty=4, variance=8).svm
    assert ours.scores(points[40:]) == pytest.approx(
        theirs.decision_function(points[40:]), abs=0.01
    )


def test_the_chain_cuts_and_names_a_clean_row_and_chooses_one_region():
    engine, plate = load_engine(EngineName.PUBLISHED), lettered("3258")
    assert len(segments(plate)) == len(segments(255 - plate)) == 4
    readings = engine.reader.read(plate, Box.of_image(plate).corners)
    assert Decoder().decode(readings)[0].text == "3258"
    assert len(engine.detector.detect(np.pad(plate, 60))) == 1
    assert engine.detector.detect(np.zeros((3, 3), np.uint8)) == []
