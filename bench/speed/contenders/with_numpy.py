"""The references that the tests use, with the normal draws inside the timed region."""

from typing import Any

import numpy as np

from tests import reference
from tests.reference import fisher, gaussian

from ..cases import Work
from ..timing import Timing, ask_tell_time, call_time, random_gaussian, random_scores

METHODS = {
    "search-gradient": reference.SearchGradient,
    "nes": reference.NES,
    "xnes": reference.XNES,
    "enes": reference.ENES,
    "fmnes": reference.FMNES,
    "snes": reference.SNES,
    "crfmnes": reference.CRFMNES,
    "r1nes": reference.R1NES,
    "pgpe": reference.PGPE,
    "openai-es": reference.OpenAIES,
}


def sampling(work: Work) -> Timing:
    rng = np.random.default_rng(1)
    seconds = call_time(lambda: rng.standard_normal((work.popsize, work.d)))
    return Timing(seconds / (work.popsize * work.d), "per draw")


def scores(work: Work) -> Timing:
    mean, covariance, points = random_gaussian(work)
    L = np.linalg.cholesky(covariance)
    return Timing(call_time(lambda: gaussian.scores(mean, L, points)))


def search_gradient(work: Work) -> Timing:
    S, f = random_scores(work)
    return Timing(call_time(lambda: fisher.search_gradient(S, f)))


def fisher_matrix(work: Work) -> Timing:
    S, _ = random_scores(work)
    return Timing(call_time(lambda: fisher.fisher_matrix(S)))


def natural_gradient(work: Work) -> Timing:
    S, f = random_scores(work)
    return Timing(call_time(lambda: fisher.natural_gradient(S, f)))


def generation(work: Work, methods: dict[str, Any] = METHODS) -> Timing:
    def create() -> Any:
        rng = np.random.default_rng(1)
        settings: dict[str, Any] = {}
        if work.method == "nes":
            settings = {"learning_rate": 0.5, "damping": 0.3, "max_step": 1.0}
        elif work.method in ("crfmnes", "r1nes"):
            settings = {"v": rng.standard_normal(work.d) / np.sqrt(work.d)}
        method = methods[work.method](np.zeros(work.d), 1.0, work.popsize, **settings)
        z = np.empty(method.noise_shape)
        return lambda: method.ask(rng.standard_normal(out=z)), method.tell

    return ask_tell_time(work, create)
