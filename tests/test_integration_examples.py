"""The examples that use other libraries, in short form."""

import runpy
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import natevo
import numpy as np

matplotlib.use("Agg")


def example(name):
    return runpy.run_path(str(Path(__file__).parents[1] / "python/examples" / name))


def test_tuning_a_classifier():
    tune = example("tune_classifier.py")["tune"]
    result, held_out = tune(max_evals=40)
    assert result.fun > tune(max_evals=1)[0].fun
    assert held_out > 0.93


def test_training_a_policy():
    policy = example("train_policy.py")
    result = policy["train"](episodes=200)
    assert (result.method, result.x["hidden"]["weights"].shape) == ("lm-nes", (32, 32))
    assert abs(result.fun - policy["mean_return"](result.x, 20)) < 5 * result.fun_error + 200


def pendulum_returns(policies, seed):
    """Pendulum-v1 for a whole generation at once, since training in Gymnasium takes minutes."""
    start = np.random.default_rng(seed).uniform([-np.pi, -1], [np.pi, 1])
    angle, speed = np.outer(start, np.ones(len(policies["input"]["bias"])))
    total = 0
    for _ in range(200):
        signal = np.column_stack([np.cos(angle), np.sin(angle), speed])
        for layer in policies.values():
            signal = np.tanh(np.vecmat(signal, layer["weights"]) + layer["bias"])
        torque = 2 * signal[:, 0]
        total -= ((angle + np.pi) % (2 * np.pi) - np.pi) ** 2 + 0.1 * speed**2 + 0.001 * torque**2
        speed = np.clip(speed + 0.75 * np.sin(angle) + 0.15 * torque, -8, 8)
        angle = angle + 0.05 * speed
    return total


def test_the_policy_learns_to_swing_up():
    policy = example("train_policy.py")
    start = policy["network"](1)
    options = {"pass_seed": True, "vectorized": True, "max_evals": 6000, "seed": 1}
    result = natevo.maximize(pendulum_returns, start, **options)
    # Another instruction set makes another run, so there is room: the median run ends at -250.
    assert policy["mean_return"](start, 10) < -1000 < -800 < policy["mean_return"](result.x, 10)


def test_an_external_program(tmp_path):
    tune = example("external_program.py")["tune"]
    first = tune(tmp_path, max_evals=12, workers=2)
    result = tune(tmp_path, max_evals=20, workers=2)
    assert result.evaluations.points[:12].tolist() == first.evaluations.points.tolist()
    assert "SubprocessError: the fins touch" in result.evaluations.failure
    # One more run has verified the checkpoint.
    assert len(list((tmp_path / "runs").iterdir())) == 21
    assert result.fun < 420


def test_the_picture(tmp_path):
    example("plot_run.py")["draw"](tmp_path / "run.png")
    plt.close("all")
    assert plt.imread(tmp_path / "run.png").shape[:2] == (440, 1072)
