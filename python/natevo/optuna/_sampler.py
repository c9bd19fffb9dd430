"""The sampler's side of Optuna's contract."""

import threading
from collections.abc import Sequence
from typing import Any

from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from .._arguments import _method
from .._convert import seed_number, whole
from .._methods import Method
from .._optimizer import Optimizer
from ._ledger import Ledger
from ._search import Search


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

    The search is kept in the study, so threads and processes share it and a loaded study resumes.

    Args:
        method: As for `natevo.minimize`. "snes" stands in for one that needs two numbers or more.
        popsize: The trials per generation. Make it a few times the number that run at once.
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
        self._ledger: Ledger | None = None
        self._search: Search | None = None
        self._reader: int | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in ("_options", "_seed", "_independent")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget()

    def _read(self, study: Study, trial: FrozenTrial) -> Ledger:
        """Reads the storage once for each trial."""
        if self._ledger is None or not self._ledger.belongs_to(study):
            self._ledger, self._search, self._reader = Ledger(study), None, None
        if self._reader != trial.number:
            self._ledger.read()
            self._reader = trial.number
        return self._ledger

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        with self._lock:
            return dict(self._read(study, trial).space or {})

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        self._raise_error_if_multi_objective(study)
        if not search_space:
            return {}
        with self._lock:
            ledger, search = self._read(study, trial), self._search
            if not search or (search.kinds, search.revisions) != (search_space, ledger.revisions):
                sign = -1.0 if study.direction == StudyDirection.MAXIMIZE else 1.0
                search = Search(ledger, search_space, sign, seed_number(self._seed), self._options)
            # A search that is interrupted halfway through a step is replayed.
            self._search = None
            parameters = search.propose(trial)
            self._search = search
            return parameters

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        self._raise_error_if_multi_objective(study)
        return self._independent.sample_independent(study, trial, param_name, param_distribution)

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        self._independent.before_trial(study, trial)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        self._independent.after_trial(study, trial, state, values)

    def reseed_rng(self) -> None:
        self._independent.reseed_rng()
