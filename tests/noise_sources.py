"""Noise that a worker gets by importing this module."""
# ruff: noqa: NPY002

import random
from types import SimpleNamespace

import numpy as np

generator = np.random.default_rng(0)
simulator = SimpleNamespace(generator=np.random.default_rng(0))


def logged_noise(x, path):
    draws = generator.normal(), np.random.normal(), random.random(), simulator.generator.normal()
    with open(path, "a") as file:
        file.write(" ".join(map(str, draws)) + "\n")
    return x @ x + draws[0]
