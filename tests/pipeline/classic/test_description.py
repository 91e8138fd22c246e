"""The stages that describe and name a character."""

import cv2
import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from platewatch.pipeline.alphabet import ALPHABET, INDEX
from platewatch.pipeline.classic.characters import spelling_matrix
from platewatch.pipeline.classic.descriptors import Sift, direction_planes, normalised, sobel
from platewatch.pipeline.classic.lines import ink_mask, main_axis, stood_up, turned
from platewatch.pipeline.classic.machines import gaussian_kernel


def test_a_gradient_is_shared_between_its_two_nearest_directions():
    ramp = np.add.outer(np.arange(12) * 5, np.arange(12) * 12).astype(np.uint8)  # at 22.6 degrees
    shares = direction_planes(ramp)[:, 5, 5] / cv2.magnitude(*sobel(ramp))[5, 5]
    assert shares == pytest.approx([0.5, 0.5, 0, 0, 0, 0, 0, 0], abs=0.02)


def test_the_descriptor_has_128_numbers_and_ignores_contrast_and_place():
    tile = np.pad(np.random.default_rng(0).integers(0, 2, (10, 10), np.uint8), 3)
    strip = np.hstack([0 * tile, 250 * tile, 0 * tile, 100 * tile, 0 * tile])
    strong, faint = normalised(Sift().histograms(strip, np.array([[16, 32], [48, 64]])))
    assert strong.shape == (128,)
    assert np.linalg.norm(strong) == pytest.approx(1)
    assert np.linalg.norm(strong - faint) < 0.05


@pytest.mark.parametrize("degrees", [-45, -10, 25])
def test_pca_stands_a_tilted_character_up(degrees):
    tilted = turned(np.pad(np.full((30, 10), 255, np.uint8), [(10, 10), (20, 20)]), degrees)
    assert abs(np.degrees(main_axis(ink_mask(tilted)))) == pytest.approx(90 - abs(degrees), abs=1)
    assert abs(np.degrees(main_axis(ink_mask(stood_up(tilted))))) == pytest.approx(90, abs=1)


def test_the_kernel_is_scikit_learns():
    points, vectors = np.random.default_rng(0).normal(size=(2, 6, 4))
    assert np.allclose(
        gaussian_kernel(points, vectors, 2), rbf_kernel(points, vectors, gamma=1 / 4)
    )


def test_a_zero_may_be_an_o_and_a_new_class_extends_the_alphabet():
    alphabet, (zero, new) = spelling_matrix(["0", "Ж"])
    assert alphabet == ALPHABET + "Ж"
    assert zero[INDEX["0"]] > zero[INDEX["O"]] > 0
    assert zero.sum() == new[-1] == 1


def test_the_shipped_model_knows_the_whole_alphabet(engine):
    assert set(engine.reader.characters.classes[1:]) == set(ALPHABET) - set("OI")
