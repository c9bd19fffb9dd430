"""One optimiser, fed with the trials of a study."""

import hashlib
import math
from collections.abc import Sequence
from typing import Any

from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from .._optimizer import Optimizer
from .._outcome import Outcome
from .._trial import Trial
from .._variables import Choice
from ._space import Space

NOTE = "natevo"


def _optimizer(space: Space, options: dict[str, Any]) -> Optimizer:
    try:
        return Optimizer(space.variables, **options)
    except ValueError:
        if sum(not isinstance(variable, Choice) for variable in space.variables.values()) != 1:
            raise
    # The space shows only once the study runs. One number has no shape for a method to learn.
    options = options | {"method": "snes"}
    return Optimizer(space.variables, **options)


def name_in(trial: FrozenTrial) -> str | None:
    """The search that suggested the trial. Earlier versions wrote notes of another form."""
    note = trial.system_attrs.get(NOTE)
    return note[0] if isinstance(note, list) else None


class Search:
    """Its name holds its first trial, its seed, and whether other searches ran beside it. Each of
    its trials bears that name, so another process can repeat its suggestions and go on."""

    def __init__(
        self,
        name: str,
        trials: Sequence[FrozenTrial],
        kinds: dict[str, BaseDistribution],
        signs: Sequence[float],
        options: dict[str, Any],
    ) -> None:
        self.kinds, self._name, self._signs = dict(kinds), name, signs
        self._read, seed, crowded = map(int, name.split())
        self._space = Space(dict(sorted(kinds.items())), seed)
        # A study ends when its user says so, and until then a converged search restarts.
        endless = {"restarts": 2**31} if len(signs) == 1 else {"max_evals": math.inf}
        options = options | {"seed": seed, "objectives": len(signs)} | endless
        if crowded:
            # Single steps on the same trials would be the same in every process.
            options["popsize"] = _optimizer(self._space, options).popsize
        self._optimizer = _optimizer(self._space, options)
        self._out: dict[int, Trial] = {}
        self._best: FrozenTrial | None = None
        self._constraints: list[str] | None = None

        earlier = trials[: self._read]
        self._read = len(earlier)
        self._unfinished = [trial.number for trial in earlier if not trial.state.is_finished()]
        finished = [trial for trial in earlier if trial.state.is_finished()]
        # The middle of the space is a better bet than one random trial.
        if len(finished) > 1 or any("fixed_params" in trial.system_attrs for trial in finished):
            self._learn(finished)
        if crowded:
            # So would be the model's first point.
            self._optimizer.cancel(self._optimizer.suggest())

    def follow(self, trials: Sequence[FrozenTrial]) -> bool:
        """Takes in what is new. False if a trial of this search had another point than it has here,
        as on another CPU or beside another process, or if the constraints are no longer the same.
        """
        numbers, self._unfinished = [*self._unfinished, *range(self._read, len(trials))], []
        self._read = max(self._read, len(trials))
        for trial in (trials[number] for number in numbers):
            is_new = name_in(trial) == self._name and trial.number not in self._out
            if is_new and self.suggest(trial)[1] != trial.system_attrs[NOTE]:
                return False
            if not trial.state.is_finished():
                self._unfinished.append(trial.number)
                continue
            if self._has_new_constraints(trial):
                return False
            self._learn([trial])
        return True

    def _has_new_constraints(self, trial: FrozenTrial) -> bool:
        if trial.state != TrialState.COMPLETE or self._constraints is None:
            return False
        return not set(trial.constraints) <= set(self._constraints)

    def suggest(self, trial: FrozenTrial) -> tuple[dict[str, Any], list[str]]:
        """The parameters, and the note for the trial."""
        self._out[trial.number] = suggested = self._optimizer.suggest()
        text = repr((trial.number, suggested.x))
        mark = hashlib.blake2b(text.encode(), digest_size=8).hexdigest()
        return self._space.parameters(suggested.x), [self._name, mark]

    def centre(self) -> dict[str, Any]:
        return self._space.parameters(self._optimizer.mean)

    def _learn(self, trials: Sequence[FrozenTrial]) -> None:
        complete = [trial for trial in trials if trial.state == TrialState.COMPLETE]
        if complete:
            rivals = [self._best, *complete] if self._best else complete
            self._best = min(rivals, key=lambda trial: self._signs[0] * trial.values[0])
        if complete and self._constraints is None:
            self._constraints = sorted({name for trial in complete for name in trial.constraints})
        points, outcomes = [], []
        for trial in trials:
            if suggested := self._out.pop(trial.number, None):
                # A trial may ask for another range, and then gets a value from elsewhere.
                if all(trial.distributions.get(k, kind) == kind for k, kind in self.kinds.items()):
                    self._optimizer.observe(suggested, self._outcome(trial))
                else:
                    self._optimizer.cancel(suggested)
            elif self.kinds.items() <= trial.distributions.items():
                points.append(self._space.point(trial.params))
                outcomes.append(self._outcome(trial))
        if points:
            self._optimizer.add(points, outcomes)

    def _outcome(self, trial: FrozenTrial) -> Any:
        value: Any = math.nan
        constraints, best = trial.constraints, self._best
        if trial.state == TrialState.COMPLETE:
            values = [sign * each for sign, each in zip(self._signs, trial.values, strict=True)]
            value = values if len(values) > 1 else values[0]
        elif trial.state == TrialState.PRUNED and best and trial.last_step is not None:
            # It would have stayed as far behind the best trial as it was at its last step.
            step = trial.last_step
            lag = trial.intermediate_values[step] - best.intermediate_values.get(step, math.nan)
            value = self._signs[0] * best.values[0] + abs(lag)
            constraints = best.constraints | constraints
        if not self._constraints:
            return value
        return Outcome(value, inequalities=[-constraints.get(k, 0.0) for k in self._constraints])
