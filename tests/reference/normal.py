"""The sampler in NumPy: Threefry-4x64 (Salmon et al., SC 2011) and the Box-Muller transform."""

import numpy as np

ROTATIONS = [(14, 16), (52, 57), (23, 40), (5, 37), (25, 33), (46, 12), (58, 22), (32, 32)]


def threefry(key, counters, rounds):
    """Four rows of words, one column for each counter."""
    keys = np.array([*key, 0x1BD11BDAA9FC1A22], dtype=np.uint64)
    keys[4] = np.bitwise_xor.reduce(keys)
    x = keys[:4, None] + np.array([counters, *[np.zeros_like(counters)] * 3], dtype=np.uint64)
    for i in range(rounds):
        for total, other, turn in zip((0, 2), (3, 1) if i % 2 else (1, 3), ROTATIONS[i % 8]):  # noqa: B905
            x[total] += x[other]
            x[other] = (x[other] << np.uint64(turn) | x[other] >> np.uint64(64 - turn)) ^ x[total]
        if i % 4 == 3:
            x += np.roll(keys, -(i // 4 + 1))[:4, None]
            x[3] += np.uint64(i // 4 + 1)
    return x


def standard_normal(groups, seed, generation):
    """The first 32 * groups float64 numbers of channel 0."""
    words = threefry([seed, generation, 0, 0], np.arange(8 * groups), 13)
    radius_bits, angle_bits = words.reshape(2, 2, groups, 8).transpose(0, 2, 1, 3)
    radius = np.sqrt(-2 * np.log(1 - (radius_bits >> np.uint64(12)) / 2.0**52))
    angle = np.pi * ((angle_bits >> np.uint64(12)) / 2.0**52 - 0.5)
    side = 1 - 2.0 * (angle_bits & np.uint64(1))
    return np.stack([side * radius * np.cos(angle), radius * np.sin(angle)], axis=1).ravel()
