import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.kernel_approximation import Nystroem
from sklearn.svm import LinearSVC

from platewatch.app.stills.characters import read_character_pictures
from platewatch.models.training.classic.machines import (
    Kernel,
    against_the_rest,
    fit_pca,
    grid_search,
)
from tests.support.characters import Split, as_table, engine_descriptor


@pytest.fixture
def circles():
    points, labels = make_circles(200, noise=0.15, factor=0.5, random_state=0)
    return points.astype(np.float32), labels


def test_the_svm_agrees_with_scikit_learns(circles):
    points, labels = circles
    ours = Kernel(points[:40], 0.25).classify(points, against_the_rest(labels, 2), penalty=1)
    features = Nystroem(gamma=2, n_components=40).fit(points[:40]).transform(points)
    theirs = LinearSVC(C=1, intercept_scaling=100, max_iter=10_000).fit(features, labels)
    assert np.allclose(ours.scores(points)[:, 1], theirs.decision_function(features), atol=0.1)


def test_regression_recovers_a_smooth_function(circles):
    points, _ = circles
    targets = np.sin(2 * points[:, :1]) + 3
    fitted = Kernel(points[:40], 0.5).regress(points[:150], targets[:150], penalty=100)
    assert np.abs(fitted.scores(points[150:]) - targets[150:]).mean() < 0.02


@pytest.mark.parametrize("scale", [0.1, 1, 10])
def test_the_grid_search_suits_the_kernel_to_the_data(circles, scale):
    points, labels = scale * circles[0], circles[1]
    penalty, variance = grid_search(points[:120], labels[:120])
    svm = Kernel(points[:120], variance).classify(
        points[:120], against_the_rest(labels[:120], 2), penalty
    )
    assert np.mean(svm.scores(points[120:]).argmax(axis=1) == labels[120:]) > 0.88


def test_the_grid_search_avoids_a_kernel_too_narrow_to_reach_new_samples():
    rng, labels = np.random.default_rng(0), np.tile(np.arange(10), 12)
    points = (np.eye(10, 40)[labels] + rng.normal(0, 0.17, (120, 40))).astype(np.float32)
    penalty, variance = grid_search(points[:80], labels[:80])
    signs = against_the_rest(labels[:80], 10)
    svm = Kernel(points[:80], variance).classify(points[:80], signs, penalty)
    assert np.median(svm.scores(points[80:])[range(40), labels[80:]]) > -0.5


def test_pca_keeps_the_direction_of_most_spread():
    samples = np.random.default_rng(0).normal(5, [1, 30, 1], (500, 3))
    reduced = fit_pca(samples, 1).reduce(samples)[:, 0]
    assert abs(np.corrcoef(reduced, samples[:, 1])[0, 1]) > 0.999
    assert reduced.var() == pytest.approx(1, abs=0.01)


@pytest.mark.real_data
def test_eight_samples_a_class_are_enough(real_data):
    tiles, labels = as_table(read_character_pictures(real_data / "characters"))
    descriptors = np.array([engine_descriptor(tile) for tile in tiles])
    for group, least in {"letters and digits": 0.99, "provinces": 0.9}.items():
        splits = [Split.of(labels, group, seed) for seed in range(5)]
        rates = [each.accuracy(each.engine_svm(descriptors, tiles), descriptors) for each in splits]
        assert np.mean(rates) >= least
