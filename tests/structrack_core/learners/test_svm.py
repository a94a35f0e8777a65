"""The learner is tested by its mathematics: MBestStruck eq. 1 and 2."""

import numpy as np
import pytest
from scipy.optimize import minimize

from structrack_core.learners import larank
from structrack_core.learners.kernels import Gaussian, Intersection, Linear
from structrack_core.learners.svm import StructuredSvm

KERNELS = [(Gaussian(0.5), np.float32), (Linear(), np.float32), (Intersection(1 / 255), np.uint8)]


def pattern(rng, kind, labels=9):
    features = rng.random((labels, 6)) * (256 if kind == np.uint8 else 1)
    return features.astype(kind), np.append(0, rng.uniform(0.1, 1, labels - 1))


def checked_objective(svm, kernel, c):
    """Asserts the constraints and the stored gradients, from nothing but vectors and betas."""
    dual = svm.dual
    slots = np.flatnonzero(dual.pattern != larank.FREE)
    patterns, labels, beta = dual.pattern[slots], dual.label[slots], dual.beta[slots]
    assert abs(np.bincount(patterns, beta)).max(initial=0) < 1e-6
    assert (beta <= np.where(labels == 0, c, 0) + 1e-12).all()
    assert len(set(zip(patterns, labels, strict=True))) == len(slots)
    scores = beta @ kernel.matrix(svm.vectors(slots), svm.vectors(slots))
    losses = dual.losses[patterns, labels]
    assert dual.gradient[slots] == pytest.approx(-losses - scores, abs=1e-5 * (1 + abs(beta).sum()))
    return -losses @ beta - scores @ beta / 2


@pytest.mark.parametrize(("kernel", "kind"), KERNELS)
@pytest.mark.parametrize(("c", "budget"), [(0.05, 10), (100, 2), (100, 11), (1, 60)])
@pytest.mark.parametrize("seed", range(2))
def test_every_step_keeps_the_constraints_and_never_lowers_the_dual(kernel, kind, c, budget, seed):
    rng = np.random.default_rng(seed)
    svm, objective = StructuredSvm(kernel, c, budget, rng), 0
    for step in range(150):
        if step % 5 == 0:
            svm.add_pattern(*pattern(rng, kind))
        elif step % 5 < 3:
            svm.revisit(rng.random(1))
        else:
            larank.optimise(svm.dual, rng.random(1), float(c))
        assert checked_objective(svm, kernel, c) >= objective - 1e-4 * (1 + abs(objective))
        larank.trim(svm.dual, budget)
        objective = checked_objective(svm, kernel, c)
        assert np.count_nonzero(svm.dual.beta) <= budget
    assert np.count_nonzero(svm.dual.beta) >= 2


@pytest.mark.parametrize(("kernel", "kind"), KERNELS)
@pytest.mark.parametrize("c", [0.1, 5])
def test_it_reaches_a_general_solvers_optimum(kernel, kind, c, rng):
    patterns = [pattern(rng, kind, labels=4) for _ in range(3)]
    features, losses = (np.concatenate(part) for part in zip(*patterns, strict=True))
    gram = kernel.matrix(features, features).astype(float)
    solution = minimize(
        lambda beta: losses @ beta + beta @ gram @ beta / 2,
        np.zeros(12),
        jac=lambda beta: losses + gram @ beta,
        bounds=[(None, c if loss == 0 else 0) for loss in losses],
        constraints={"type": "eq", "fun": lambda beta: beta.reshape(3, 4).sum(axis=1)},
        tol=1e-12,
    )
    assert solution.x[::4].min() > 1e-3  # LaRank forgets a pattern that has no support vector
    svm = StructuredSvm(kernel, c, 100, rng)
    for each in patterns:
        svm.add_pattern(*each)
    for _ in range(400):
        svm.revisit(rng.random(11))
    assert checked_objective(svm, kernel, c) == pytest.approx(-solution.fun, rel=1e-4)
    assert svm.score(features) == pytest.approx(solution.x @ gram, abs=1e-2)


def test_featureless_patterns_leave_finite_equal_scores(rng):
    svm = StructuredSvm(Gaussian(0.2), 100, 6, rng)
    for _ in range(10):
        svm.learn(np.zeros((9, 6), np.float32), pattern(rng, np.float32)[1])
    assert svm.score(rng.random((5, 6), np.float32)) == pytest.approx(0, abs=1e-4)
