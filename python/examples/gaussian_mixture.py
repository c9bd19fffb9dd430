"""NES on a search distribution of your own: a mixture of Gaussians.

A mixture's Fisher matrix has no closed form, so "nes" samples it. The components explore different
basins of a function with several minima, and the weight moves to the deepest.
"""

import natevo
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Mixture:
    """Each component has a logit, a mean and the logarithms of its standard deviations."""

    def __init__(self, means: Floats, sigma: float) -> None:
        self.components = len(means)
        logits, log_sigmas = np.zeros(len(means)), np.full(means.shape, np.log(sigma))
        self.parameters = np.column_stack([logits, means, log_sigmas]).ravel()

    def unpack(self) -> tuple[Floats, Floats, Floats]:
        """The weights, means and standard deviations, one row for each component."""
        table = self.parameters.reshape(self.components, -1)
        weights = np.exp(table[:, 0] - table[:, 0].max())
        means, log_sigmas = np.hsplit(table[:, 1:], 2)
        return weights / weights.sum(), means, np.exp(log_sigmas)

    def sample(self, n: int, seed: int) -> Floats:
        weights, means, sigmas = self.unpack()
        rng = np.random.default_rng(seed)
        picked = rng.choice(self.components, n, p=weights)
        return means[picked] + sigmas[picked] * rng.standard_normal((n, means.shape[1]))

    def score(self, points: Floats) -> Floats:
        weights, means, sigmas = self.unpack()
        z = (points[:, None] - means) / sigmas
        log_joint = np.log(weights / sigmas.prod(axis=1)) - (z * z).sum(axis=2) / 2
        shares = np.exp(log_joint - log_joint.max(axis=1, keepdims=True))[..., None]
        shares /= shares.sum(axis=1, keepdims=True)
        parts = [shares - weights[:, None], shares * z / sigmas, shares * (z * z - 1)]
        return np.concatenate(parts, axis=2).reshape(len(points), -1)


def tilted_himmelblau(x: Floats) -> float:
    """Four basins. Only the one at (3, 2) goes down to 0."""
    basins = (x[0] ** 2 + x[1] - 11) ** 2 + (x[0] + x[1] ** 2 - 7) ** 2
    return float(basins + (x[0] - 3) ** 2 + (x[1] - 2) ** 2)


def search(seed: int = 1) -> natevo.Result:
    start = Mixture(np.array([[-4.0, -4.0], [-4.0, 4.0], [4.0, -4.0], [4.0, 4.0]]), sigma=1.0)
    return natevo.minimize(tilted_himmelblau, start, target=1e-10, seed=seed)


if __name__ == "__main__":
    result = search()
    print(result)
    print("final weights:", result.distribution.unpack()[0].round(3))
