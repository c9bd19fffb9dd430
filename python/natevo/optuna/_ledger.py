"""What the trials of a study say about its search.

The study holds no optimiser. Each generation has a name, and trials carry two kinds of note: a
claim on a row of a generation, and the decision that leads from one generation to the next. Any
process that reads the notes can replay the search.
"""

from collections import defaultdict
from typing import Any

from optuna.distributions import BaseDistribution
from optuna.study import Study
from optuna.trial import FrozenTrial, TrialState

NOTE = "natevo"
SPARE = -1
"""The row of a trial that came when all rows were taken."""


class Ledger:
    def __init__(self, study: Study) -> None:
        # Optuna has no public way to write a sampler's notes, and under Hyperband `study` shows
        # only the trials of one bracket.
        self._storage, self._study_id = study._storage, study._study_id
        self.trials: list[FrozenTrial] = []
        self.unfinished: list[int] = []
        self.space: dict[str, BaseDistribution] | None = None
        """The parameters that all complete trials share."""
        self.claims: defaultdict[str, dict[int, int]] = defaultdict(dict)
        """For each generation, the row of each trial number."""
        self.revisions = 0
        """How often a decision gave way to another process's."""
        self._decisions: dict[str, tuple[int, Any]] = {}

    def belongs_to(self, study: Study) -> bool:
        return study._storage is self._storage and study._study_id == self._study_id

    def read(self) -> None:
        known = len(self.trials)
        self.trials = self._storage.get_all_trials(self._study_id, deepcopy=False)
        changed, self.unfinished = [*self.unfinished, *range(known, len(self.trials))], []
        for number in changed:
            trial = self.trials[number]
            # A trial that was copied from elsewhere has a note about other trials' numbers.
            if trial.system_attrs.get(NOTE, {}).get("trial") == number:
                self._take(number, trial.system_attrs[NOTE])
            if trial.state == TrialState.COMPLETE:
                self._intersect(trial.distributions)
            elif not trial.state.is_finished():
                self.unfinished.append(number)

    def write(self, trial: FrozenTrial, note: dict[str, Any]) -> None:
        self._storage.set_trial_system_attr(trial._trial_id, NOTE, note | {"trial": trial.number})
        self._take(trial.number, note)

    def finished(self, number: int) -> FrozenTrial:
        """A trial that a decision names. One reading of a database can catch it still running."""
        if number in self.unfinished or number >= len(self.trials):
            self.read()
        return self.trials[number]

    def decision(self, generation: str) -> Any:
        """None while the generation is open."""
        return self._decisions.get(generation, (0, None))[1]

    def _take(self, number: int, note: dict[str, Any]) -> None:
        if "row" in note:
            self.claims[note["generation"]][number] = note["row"]
        # Where two processes decided at once, the earlier trial's decision holds.
        for generation, decision in note["decisions"].items():
            holder, standing = self._decisions.setdefault(generation, (number, decision))
            if number < holder:
                self._decisions[generation] = number, decision
                self.revisions += decision != standing

    def _intersect(self, kinds: dict[str, BaseDistribution]) -> None:
        if self.space is None:
            self.space = {name: kinds[name] for name in sorted(kinds) if not kinds[name].single()}
        elif not self.space.items() <= kinds.items():
            self.space = {name: k for name, k in self.space.items() if kinds.get(name) == k}
