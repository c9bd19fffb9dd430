"""Checks that a run which is saved and resumed equals one that never stopped."""

import itertools
import pickle

import natevo
import numpy as np
import pytest


class Interrupted(Exception):
    pass


def assert_same(a, b):
    for field in "x", "mean", "fun", "fun_error", "nfev", "nit", "restarts", "message":
        np.testing.assert_equal(getattr(a, field), getattr(b, field), field)
    np.testing.assert_array_equal(a.history.mean, b.history.mean)


def check_minimize_resumes(fun, x0, stops, path, **options):
    """`fun(x, call)` also gets the number of the call. The run is cut short at each of `stops`."""
    calls = itertools.count()
    whole = natevo.minimize(lambda x: fun(x, next(calls)), x0, seed=1, **options)
    done, pending = 0, list(stops)

    def fragile(x):
        nonlocal done
        if pending and done == pending[0]:
            pending.pop(0)
            raise Interrupted
        done += 1
        return fun(x, done - 1)

    # A verifying call would shift the numbers of the calls that follow it.
    options |= {"seed": 1, "checkpoint": path, "verify": False}
    for _ in stops:
        with pytest.raises(Interrupted):
            natevo.minimize(fragile, x0, **options)
    assert_same(natevo.minimize(fragile, x0, **options), whole)
    return whole


def check_ask_and_tell_resumes(make, step, generations):
    """`step(optimizer, generation)` asks and tells. One optimiser is rebuilt before every step."""
    whole, resumed = make(), make()
    for generation in range(generations):
        step(whole, generation)
        resumed = pickle.loads(pickle.dumps(resumed))
        step(resumed, generation)
    assert_same(resumed.result, whole.result)
    np.testing.assert_equal(resumed.ask(), whole.ask())
    return whole
