"""The sampler's side of Optuna's contract."""

import threading
from collections.abc import Sequence
from typing import Any

from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.search_space import IntersectionSearchSpace
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from .._arguments import _method
from .._convert import reject, seed_number, whole
from .._methods import Method
from .._optimizer import MOST_OBJECTIVES, Optimizer
from ._search import NOTE, Search, name_in


class _Unseeded(RandomSampler):
    def sample_independent(self, *arguments: Any, **named: Any) -> Any:
        return RandomSampler().sample_independent(*arguments, **named)


class NESSampler(BaseSampler):
    """Searches the float, integer and categorical parameters that all complete trials share.

    >>> import optuna
    >>> study = optuna.create_study(sampler=NESSampler(seed=1))
    >>> study.optimize(lambda trial: (trial.suggest_float("x", -5, 5) - 2) ** 2, n_trials=200)
    >>> round(study.best_params["x"], 2)
    2.0

    Any number of trials may run at once. A loaded study resumes, and processes learn from each
    other's trials. With 2 to 4 objectives it searches as `natevo.pareto` does.

    Args:
        method: As for `natevo.minimize`. "snes" stands in for one that needs two numbers or more.
        popsize: The trials per generation. Left out, it follows the number that run at once.
        seed: Repeats a study whose trials run one at a time.
        independent_sampler: For the first trial and for conditional parameters; random if left out.
    """

    def __init__(
        self,
        method: str | Method = "auto",
        *,
        popsize: int | None = None,
        seed: int | None = None,
        independent_sampler: BaseSampler | None = None,
    ) -> None:
        self._options: dict[str, Any] = {
            "method": _method(method),
            "popsize": None if popsize is None else whole("popsize", popsize),
        }
        # A mistake shows here, and not in the second trial.
        Optimizer([0.0, 0.0], **self._options)
        # Without a seed it holds no random state, which its pickled or forked copies would share.
        self._seed = None if seed is None else seed_number(seed)
        self._independent = independent_sampler or (
            _Unseeded() if self._seed is None else RandomSampler(self._seed % 2**32)
        )
        self._forget()

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._study: tuple[object, int] | None = None
        self._shared = IntersectionSearchSpace()
        self._search: Search | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in ("_options", "_seed", "_independent")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget()

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        with self._lock:
            if self._study != (study._storage, study._study_id):
                self._study = study._storage, study._study_id
                self._shared, self._search = IntersectionSearchSpace(), None
            shared = self._shared.calculate(study, use_cache=True)
        return {name: kind for name, kind in shared.items() if not kind.single()}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        with self._lock:
            search = self._current_search(study, trial, search_space)
            # An enqueued value overrides the suggested one.
            if not search_space.keys().isdisjoint(trial.system_attrs.get("fixed_params", ())):
                return search.centre()
            parameters, note = search.suggest(trial)
            # Optuna has no public way to write a sampler's notes.
            study._storage.set_trial_system_attr(trial._trial_id, NOTE, note)
            return parameters

    def _current_search(
        self, study: Study, trial: FrozenTrial, kinds: dict[str, BaseDistribution]
    ) -> Search:
        """This sampler's, else the study's latest, else a new one that starts from its trials."""
        # Under Hyperband, `study` shows only the trials of one bracket.
        trials = study._storage.get_all_trials(study._study_id, deepcopy=False)
        signs = [-1.0 if way == StudyDirection.MAXIMIZE else 1.0 for way in study.directions]
        # One that is interrupted halfway is not used again.
        search, self._search = self._search, None
        if not search and (name := next(filter(None, map(name_in, reversed(trials))), None)):
            search = Search(name, trials, kinds, signs, self._options)
        if not (search and search.kinds == kinds and search.follow(trials)):
            # Each search has draws of its own.
            seed = (seed_number(self._seed) + (trial.number - 1) * 2**32) % 2**64
            crowded = any(name_in(other) and not other.state.is_finished() for other in trials)
            search = Search(
                f"{trial.number} {seed} {crowded:d}", trials, kinds, signs, self._options
            )
        self._search = search
        return search

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        return self._independent.sample_independent(study, trial, param_name, param_distribution)

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        if len(study.directions) > MOST_OBJECTIVES:
            reject("the number of objectives", len(study.directions), f"at most {MOST_OBJECTIVES}")
        self._independent.before_trial(study, trial)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        self._independent.after_trial(study, trial, state, values)

    def reseed_rng(self) -> None:
        self._independent.reseed_rng()
