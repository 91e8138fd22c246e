"""Fits PCA and Gaussian-kernel machines, with the paper's search for C and σ².

scikit-learn's `SVC` keeps most of a large training set as support vectors, and reading would slow
with each. Here the vectors are chosen first (a reduced SVM), which fixes the cost of reading.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.optimize import minimize
from sklearn.decomposition import PCA

from platewatch.pipeline.classic.machines import Pca, Svm, gaussian_kernel
from platewatch.pipeline.geometry import Floats

MOST_PCA_SAMPLES = 30_000
MOST_ITERATIONS = 40
JITTER = 1e-3
GRID = 2.0 ** np.arange(-8, 9)
LEAST_LEAD = 0.02
"""A very narrow kernel names every sample rightly, but by a lead that rounding wipes out."""


def fit_pca(descriptors: Floats, dimensions: int) -> Pca:
    """Scaled to a total variance of 1, so that a σ² means the same for every descriptor."""
    sample = descriptors[:: 1 + len(descriptors) // MOST_PCA_SAMPLES]
    fitted = PCA(min(dimensions, *sample.shape), svd_solver="covariance_eigh").fit(sample)
    axes = fitted.components_.T / np.sqrt(fitted.explained_variance_.sum())
    return Pca(fitted.mean_.astype(np.float32), np.ascontiguousarray(axes, np.float32))


def against_the_rest(labels: Floats, classes: int) -> Floats:
    """A column for each class: 1 for its samples and -1 for the rest."""
    return np.where(labels[:, None] == np.arange(classes), 1, -1).astype(np.float32)


def side_by_side(first: Svm, second: Svm) -> Svm:
    """Machines of one kernel as one, so that the kernel is computed once."""
    weights, biases = np.hstack([first.weights, second.weights]), np.r_[first.biases, second.biases]
    return Svm(first.vectors, first.variance, weights, biases)


@dataclass(frozen=True, slots=True, eq=False)
class Kernel:
    vectors: Floats
    variance: float

    def classify(
        self, points: Floats, signs: Floats, penalty: float, head_start: Floats | float = 0
    ) -> Svm:
        """Minimise |w|²/2 + C Σ max(0, 1 - y f(x))² for each column of `signs`.

        `head_start` is another machine's part of f.
        """
        margins = 1 - signs * head_start
        features, means = self._centred(points)
        ridge = self._ridge(penalty)
        # Few samples lie within the margin, so the loss curves far less than least squares.
        upper = np.linalg.cholesky(ridge + 0.1 * _gram(features), upper=True)
        whitening = solve_triangular(upper, np.eye(len(upper))).astype(np.float32)
        ridge = ridge.astype(np.float32)

        def weights_of(whitened: Floats) -> Floats:
            weights: Floats = whitening @ whitened.reshape(len(upper), -1).astype(np.float32)
            return weights

        def loss_and_slope(whitened: Floats) -> tuple[float, Floats]:
            weights = weights_of(whitened)
            slack = np.maximum(margins - signs * (features @ weights), 0)
            pull = ridge @ weights
            loss = np.square(slack).sum(dtype=float) + (weights * pull).sum(dtype=float)
            slope = whitening.T @ (pull - ((slack * signs).T @ features).T)
            return loss / 2, slope.ravel().astype(float)

        start = 0.1 * whitening.T @ ((signs * margins.clip(0)).T @ features).T
        options = {"maxiter": MOST_ITERATIONS}
        best = minimize(loss_and_slope, start.ravel(), jac=True, method="L-BFGS-B", options=options)
        return self._machine(weights_of(best.x), means)

    def regress(self, points: Floats, targets: Floats, penalty: float) -> Svm:
        """The same with a squared error: a least-squares SVM."""
        features, means = self._centred(points)
        factor = cho_factor(self._ridge(penalty) + _gram(features))
        return self._machine(cho_solve(factor, features.T @ targets.astype(np.float32)), means)

    def _centred(self, points: Floats) -> tuple[Floats, Floats]:
        """Kernel values about their means, then a constant for the bias."""
        features = gaussian_kernel(
            points, self.vectors[[*range(len(self.vectors)), 0]], self.variance
        )
        means = features.mean(axis=0)
        features -= means
        features[:, -1] = 1
        return features, means[:-1]

    def _ridge(self, penalty: float) -> Floats:
        exact = self.vectors.astype(float)
        ridge = np.pad(gaussian_kernel(exact, exact, self.variance), (0, 1)) / (2 * penalty)
        return np.asarray(ridge + JITTER * np.eye(len(ridge)))

    def _machine(self, weights: Floats, means: Floats) -> Svm:
        biases = weights[-1] - means @ weights[:-1]
        parts = self.vectors, np.array(self.variance), weights[:-1], biases
        return Svm(*(part.astype(np.float32) for part in parts))


def _gram(features: Floats) -> Floats:
    """Summed in double precision: single precision would lose the small eigenvalues."""
    gram = np.zeros((features.shape[1],) * 2)
    for block in np.array_split(features, 1 + len(features) // 4096):
        gram += block.T @ block
    return gram


def grid_search(points: Floats, labels: Floats) -> tuple[float, float]:
    """The C and σ² with which most samples are named rightly when left out, one at a time.

    With a squared error in place of the hinge, leaving out has a closed form, and one
    eigendecomposition serves every C. Ties go to the smaller error.
    """
    exact, signs = points.astype(float), against_the_rest(labels, labels.max() + 1)
    targets, trials = signs - signs.mean(axis=0), []
    handicap = LEAST_LEAD * (signs < 0)
    for variance in GRID:
        spectrum, basis = np.linalg.eigh(gaussian_kernel(exact, exact, variance))
        projected, leverages = basis.T @ targets, np.square(basis)
        for penalty in GRID:
            inverse = 1 / (spectrum.clip(0) + 1 / (2 * penalty))
            errors = basis @ (inverse[:, None] * projected) / (leverages @ inverse)[:, None]
            wrong = np.count_nonzero((signs - errors + handicap).argmax(axis=1) != labels)
            trials.append((wrong, np.square(errors).sum(), float(penalty), float(variance)))
    return min(trials)[2:]
