"""The examples that use other libraries, in short form."""

import runpy
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt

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
    # A whole training takes minutes, so this only checks that the reported value is the policy's.
    assert abs(result.fun - policy["mean_return"](result.x, 20)) < 5 * result.fun_error + 200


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
