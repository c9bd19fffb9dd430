"""fcmaes's C++ optimisers. Its PGPE steps with Adam, so at a fixed sigma it is OpenAI-ES."""

from typing import Any

import numpy as np
from fcmaes import crfmnescpp, pgpecpp

from ..cases import Work
from ..timing import Timing, ask_tell_time, evaluation_time


def settings(work: Work) -> dict[str, Any]:
    rng = np.random.default_rng(1)
    return {"x0": np.zeros(work.d), "input_sigma": 1.0, "popsize": work.popsize, "rg": rng}


def generation(work: Work) -> Timing:
    def create() -> Any:
        if work.method == "crfmnes":
            peer = crfmnescpp.CRFMNES_C(work.d, use_constraint_violation=False, **settings(work))
        else:
            peer = pgpecpp.PGPE_C(
                work.d,
                normalize=False,
                use_ranking=True,
                stdev_learning_rate=0.1 if work.method == "pgpe" else 0.0,
                **settings(work),
            )

        def tell(values: Any) -> None:
            if status := peer.tell(values):
                raise RuntimeError(f"stopped with status {status}")

        return peer.ask, tell

    return ask_tell_time(work, create)


def evaluation(work: Work) -> Timing:
    return evaluation_time(
        lambda f, n: crfmnescpp.minimize(f, max_evaluations=n, **settings(work)).nfev
    )
