"""A checkpoint holds all finished work, and only the work of its own problem."""

import os

import natevo

from .parallel_support import X0, sphere


def saved(path):
    return natevo.Optimizer.load(path).result


def test_the_users_functions_may_change_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "case").mkdir()

    def wandering(x):
        os.chdir(tmp_path / "case")
        return sphere(x)

    constraint = {"type": "ineq", "fun": wandering}
    natevo.minimize(wandering, X0, constraints=constraint, max_evals=50, checkpoint="run.natevo")
    assert saved(tmp_path / "run.natevo").nfev == 50
    assert not list((tmp_path / "case").iterdir())
