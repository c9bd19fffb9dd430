"""evosax, with ask and tell each compiled once, outside the timed region."""

import itertools
from typing import Any

import jax
import jax.numpy as jnp
import optax
from evosax import algorithms

from ..cases import Work
from ..timing import MAX_GENERATIONS, Step, Timing, best_time

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)

METHODS = {
    "snes": (algorithms.SNES, {}),
    "crfmnes": (algorithms.CR_FM_NES, {}),
    "pgpe": (algorithms.PGPE, {}),
    "openai-es": (algorithms.Open_ES, {"optimizer": optax.adam(0.01)}),
}


def generation(work: Work) -> Timing:
    method, settings = METHODS[work.method]
    peer = method(work.popsize, jnp.zeros(work.d), **settings)
    params = peer.default_params
    key = jax.random.key(1)
    values = itertools.cycle(list(jax.random.uniform(key, (MAX_GENERATIONS, work.popsize))))

    @jax.jit
    def ask(state: Any) -> Any:
        return peer.ask(jax.random.fold_in(key, state.generation_counter), state, params)

    @jax.jit
    def tell(points: Any, fitness: Any, state: Any) -> Any:
        return peer.tell(key, points, fitness, state, params)[0]

    def start() -> Step:
        state = peer.init(key, jnp.zeros(work.d), params)

        def step() -> None:
            nonlocal state
            points, state = ask(state)
            state = tell(points, next(values), state)
            state.mean.block_until_ready()

        # The first update changes the types in the state, which compiles both functions again.
        step()
        step()
        return step

    return Timing(best_time(start))
