"""NESSampler: Optuna's own test cases, and studies with failed, pruned and parallel trials."""

import math
import pickle

import natevo
import optuna
import pytest
from natevo.optuna import NESSampler
from optuna.testing import pytest_samplers
from optuna.trial import TrialState

optuna.logging.set_verbosity(optuna.logging.ERROR)


class TestOptunasOwnCases(
    pytest_samplers.BasicSamplerTestCase,
    pytest_samplers.RelativeSamplerTestCase,
    pytest_samplers.MultiObjectiveSamplerTestCase,
):
    @pytest.fixture
    def sampler(self):
        return NESSampler


def bowl(trial):
    """Random search needs about 10^7 trials to reach 1e-3."""
    return sum((trial.suggest_float(f"x{i}", -5, 5) - i) ** 2 for i in range(3))


def study_of(objective=None, trials=0, *, seed=1, popsize=None, catch=(), **options):
    study = optuna.create_study(sampler=NESSampler(seed=seed, popsize=popsize), **options)
    if objective:
        study.optimize(objective, n_trials=trials, catch=catch)
    return study


def points(study):
    return [tuple(trial.params.values()) for trial in study.trials]


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_the_trials_are_the_optimisers(direction, sign):
    study = study_of(lambda trial: sign * bowl(trial), 41, popsize=8, direction=direction)
    space = {name: natevo.Real(-5, 5, start=x) for name, x in study.trials[1].params.items()}
    assert max(map(abs, study.trials[1].params.values())) < 0.1
    optimizer, expected = natevo.Optimizer(space, seed=1, popsize=8), []
    for _ in range(40):
        trial = optimizer.suggest()
        expected.append(trial.x)
        optimizer.observe(trial, bowl(optuna.trial.FixedTrial(trial.x)))
    assert [trial.params for trial in study.trials[1:]] == expected


def test_a_mixed_space():
    def objective(trial):
        return (
            math.log10(trial.suggest_float("rate", 1e-6, 1, log=True) / 1e-2) ** 2
            + abs(trial.suggest_float("drop", 0.1, 0.7, step=0.1) - 0.7)
            + abs(trial.suggest_int("width", 16, 256, step=16) - 64) / 64
            + abs(trial.suggest_int("batch", 1, 100, log=True) - 3)
            + (trial.suggest_categorical("norm", ["batch", "layer", None]) is not None)
            + trial.suggest_int("pinned", 0, 0)
        )

    assert study_of(objective, 500).best_params == {
        "rate": pytest.approx(1e-2, rel=0.2),
        "drop": 0.7,
        "width": 64,
        "batch": 3,
        "norm": None,
        "pinned": 0,
    }


def test_more_whole_numbers_than_a_float_can_count():
    def objective(trial):
        plain, log = (
            trial.suggest_int("n", 0, 2**63 - 1),
            trial.suggest_int("m", 1, 2**60, log=True),
        )
        return abs(plain / 2**63 - 0.25) + abs(math.log2(log) - 55)

    study = study_of(objective, 300)
    assert study.best_value < 1e-3
    assert all(isinstance(value, int) for point in points(study) for value in point)


def test_failed_trials_rank_last():
    def objective(trial):
        value = bowl(trial)
        if trial.params["x0"] < -0.5:
            raise ArithmeticError
        return math.nan if trial.params["x1"] < 0 else value

    study = study_of(objective, 400, catch=ArithmeticError)
    assert any(trial.state == TrialState.FAIL for trial in study.trials)
    assert study.best_value < 1e-3


@pytest.mark.parametrize(
    "pruner", [optuna.pruners.MedianPruner, lambda: optuna.pruners.HyperbandPruner(1, 4, 2)]
)
def test_pruned_trials(pruner):
    def objective(trial):
        value = bowl(trial)
        for step in range(4):
            # Early values are better than final ones, so taking them as they are would mislead.
            trial.report(value - 3 + step, step)
            if step < 3 and trial.should_prune():
                raise optuna.TrialPruned
        return value

    study = study_of(objective, 300, pruner=pruner(), study_name="pruned")
    assert any(trial.state == TrialState.PRUNED for trial in study.trials)
    assert study.best_value < 1e-2


def test_constraints():
    def objective(trial):
        value = bowl(trial)
        trial.set_constraint("x0 >= 1", 1 - trial.params["x0"])
        return value

    assert 1 <= study_of(objective, 500).best_value < 1.02


def test_threads():
    study = study_of()
    study.optimize(bowl, n_trials=500, n_jobs=4)
    assert study.best_value < 1e-2


def test_more_trials_at_once_than_a_generation_has():
    study = study_of(popsize=6)
    for _ in range(60):
        trials = [study.ask() for _ in range(10)]
        for trial, value in reversed([(trial, bowl(trial)) for trial in trials]):
            study.tell(trial, value)
    assert len(set(points(study)[:200])) == 200
    assert study.best_value < 1e-3


def test_a_trial_that_never_ends_does_not_hold_the_search_up():
    study = study_of(bowl, 10)
    bowl(study.ask())
    study.optimize(bowl, n_trials=400)
    assert study.best_value < 1e-3


def test_processes_share_one_search_and_a_study_resumes(tmp_path):
    storage = optuna.storages.JournalStorage(
        optuna.storages.journal.JournalFileBackend(str(tmp_path / "study"))
    )
    first = study_of(bowl, 10, storage=storage, study_name="shared")
    second = optuna.load_study(study_name="shared", storage=storage, sampler=NESSampler(seed=2))
    for _ in range(5):
        second.optimize(bowl, n_trials=3)
        first.optimize(bowl, n_trials=1)
    copy = pickle.loads(pickle.dumps(first))
    copy.optimize(bowl, n_trials=10)
    assert points(copy) == points(study_of(bowl, 40))


def test_enqueued_trials_give_the_start_and_count_as_known():
    def run(*enqueued):
        study = study_of(popsize=20)
        study.enqueue_trial({"x0": 4.0, "x1": 4.0, "x2": 4.0})
        study.optimize(bowl, n_trials=5)
        for parameters in enqueued:
            study.enqueue_trial(parameters)
        study.optimize(bowl, n_trials=10 + len(enqueued))
        return points(study)

    plain, interrupted = run(), run({"x0": -5.0})
    assert interrupted.pop(5) == (-5, pytest.approx(4), pytest.approx(4))
    assert interrupted == plain
    assert sum(map(sum, plain[1:])) / 42 > 1.5


def test_a_new_process_for_every_trial_gives_the_same_study():
    study = study_of(bowl, 2)
    for _ in range(28):
        study.sampler = NESSampler()
        study.optimize(bowl, n_trials=1)
    assert points(study) == points(study_of(bowl, 30))


def test_processes_that_run_side_by_side_learn_from_each_other():
    storage = optuna.storages.InMemoryStorage()
    optuna.create_study(storage=storage, study_name="shared")
    studies = [
        optuna.load_study(study_name="shared", storage=storage, sampler=NESSampler(seed=k))
        for k in range(4)
    ]
    for _ in range(30):
        trials = [study.ask() for study in studies]
        for study, trial, value in reversed(
            [*zip(studies, trials, map(bowl, trials), strict=True)]
        ):
            study.tell(trial, value)
    assert len(set(points(studies[0])[:24])) == 24
    assert studies[0].best_value < 1e-3


def test_trials_copied_from_another_study():
    study = study_of(bowl, 3)
    study.add_trials(study_of(bowl, 50).trials[::-1])
    study.optimize(bowl, n_trials=400)
    assert study.best_value < 1e-3


def test_a_space_that_shrinks_and_a_sampler_used_again():
    study = study_of(lambda trial: bowl(trial) + trial.suggest_float("extra", 0, 1), 30)
    study.optimize(bowl, n_trials=400)
    assert study.best_value < 1e-3
    again = optuna.create_study(sampler=study.sampler)
    again.optimize(bowl, n_trials=20)
    assert points(again)[1:] == points(study_of(bowl, 20))[1:]


@pytest.mark.parametrize("other_version", [{"seed": 2}, {"popsize": 5}, {"popsize": 12}])
def test_a_study_whose_points_cannot_be_replayed_goes_on(other_version, monkeypatch):
    def sampler():
        return NESSampler("xnes", seed=1, popsize=8)

    study = optuna.create_study(sampler=sampler())
    study.optimize(bowl, n_trials=250)
    before = study.best_value
    monkeypatch.setattr(
        "natevo.optuna._search.Optimizer",
        lambda space, **options: natevo.Optimizer(space, **(options | other_version)),
    )
    twin = pickle.loads(pickle.dumps(study))
    study.sampler = sampler()
    study.optimize(bowl, n_trials=300)
    assert study.best_value < before / 100
    for _ in range(3):
        twin.sampler = sampler()
        twin.optimize(bowl, n_trials=100)
    assert points(twin) == points(study)


def test_after_taking_over_a_converged_study_the_search_widens_again(monkeypatch):
    def parabola(trial):
        return 1 + math.log(trial.suggest_float("x", 1e-3, 10, log=True)) ** 2

    study = study_of(parabola, 25)
    monkeypatch.setattr(
        "natevo.optuna._search.Optimizer",
        lambda space, **options: natevo.Optimizer(space, **(options | {"seed": 2})),
    )
    study.sampler = NESSampler()
    study.optimize(parabola, n_trials=400)
    assert study.best_value < 1 + 1e-10
    assert max(trial.value for trial in study.trials[study.best_trial.number :]) > 2


def test_copies_of_an_unseeded_sampler_have_their_own_streams():
    used = study_of(bowl, 1, seed=None).sampler
    drawn = []
    for _ in range(2):
        study = optuna.create_study(sampler=pickle.loads(pickle.dumps(used)))
        study.optimize(bowl, n_trials=5)
        drawn += points(study)
    assert len(set(drawn)) == 10


@pytest.mark.parametrize(("method", "popsize"), [("crfmnes", None), ("fmnes", 6), ("r1nes", 7)])
def test_one_number_under_a_method_that_needs_two(method, popsize):
    def objective(trial):
        return trial.suggest_float("x", -5, 9) ** 2 + trial.suggest_categorical("k", [1, 0])

    study = optuna.create_study(sampler=NESSampler(method, seed=1, popsize=popsize))
    study.optimize(objective, n_trials=200)
    assert study.best_value < 1e-3


@pytest.mark.parametrize("options", [{"method": "cma"}, {"popsize": 0}, {"seed": -1}])
def test_a_bad_argument_shows_at_once(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        NESSampler(**options)
