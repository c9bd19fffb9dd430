"""What the methods share about a population: rank weights and mirrored pairs."""

import math

import numpy as np


def default_popsize(d):
    return 4 + int(3 * math.log(d))


def expected_norm(d):
    """About E|z| for a standard normal z."""
    return math.sqrt(d) * (1 - 1 / (4 * d) + 1 / (21 * d * d))


def weights(lam):
    """Log-rank weights, best first; they sum to 1."""
    h = np.maximum(0, math.log(lam / 2 + 1) - np.log(np.arange(1, lam + 1)))
    return h / h.sum()


def utilities(lam):
    """The NES utilities, best first; they sum to 0."""
    return weights(lam) - 1 / lam


def centred_ranks(lam):
    return np.linspace(0.5, -0.5, lam)


def by_rank(table, values):
    """Give each sample the entry of its rank, which is cheaper than sorting the samples."""
    a = np.empty_like(table)
    a[np.asarray(values).argsort()] = table
    return a


def noise_shape(lam, d, mirrored):
    return (lam // 2 if mirrored else lam, d)


def points(mean, steps, mirrored):
    """The rows mean + step, each followed by mean - step if mirrored. May reuse `steps`."""
    if not mirrored:
        steps += mean
        return steps
    X = np.empty((2 * len(steps), len(mean)))
    np.add(mean, steps, out=X[0::2])
    np.subtract(mean, steps, out=X[1::2])
    return X


def fold(a, mirrored):
    """The weight of each drawn z in sums that are odd in z, and in sums that are even in z."""
    if not mirrored:
        return a, a
    plus, minus = a[0::2], a[1::2]
    return plus - minus, plus + minus
