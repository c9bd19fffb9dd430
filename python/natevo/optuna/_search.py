"""One search over one space, replayed from the ledger."""

import hashlib
import math
import random
from typing import Any

from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from .._kernels import build_info
from .._optimizer import Optimizer
from .._variables import Choice
from ._ledger import NOTE, SPARE, Ledger
from ._space import Point, Space


def _name(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()


def _standing(trial: FrozenTrial, sign: float) -> tuple[float, ...]:
    """Sorts feasible trials first, then infeasible ones, pruned ones and failed ones."""
    value = math.inf if trial.value is None else sign * trial.value
    if trial.state == TrialState.PRUNED:
        return 2, -(trial.last_step or 0), value
    if trial.state != TrialState.COMPLETE or value == math.inf:
        return (3,)
    violation = sum(max(constraint, 0) for constraint in trial.constraints.values())
    return (1, violation, value) if violation else (0, value)


def _optimizer(space: Space, options: dict[str, Any]) -> Optimizer:
    try:
        return Optimizer(space.variables, **options)
    except ValueError:
        if sum(not isinstance(variable, Choice) for variable in space.variables.values()) != 1:
            raise
    # The space shows only once the study runs. One number has no shape for a method to learn.
    options = options | {"method": "snes"}
    return Optimizer(space.variables, **options)


class Search:
    def __init__(
        self,
        ledger: Ledger,
        kinds: dict[str, BaseDistribution],
        sign: float,
        seed: int,
        options: dict[str, Any],
    ) -> None:
        self.kinds, self.revisions = dict(kinds), ledger.revisions
        self._ledger, self._sign, self._options = ledger, sign, options
        self._decisions: dict[str, Any] = {}
        self._begin(_name(sorted(kinds.items()), options), seed)

    def _begin(self, origin: str, seed: int, latest: list[int] | None = None) -> None:
        """Starts from the best trial; with `latest`, as narrowly as those trials lie around it."""
        ledger = self._ledger
        if (decision := ledger.decision(origin)) is None:
            # As text, since JSON may round a large number.
            decision = [str(seed), self._best_start(), *(latest or ())]
            self._decisions[origin] = decision
        self._seed, start, latest = int(decision[0]), decision[1], decision[2:]
        self._space = Space(
            dict(sorted(self.kinds.items())), {} if start is None else ledger.finished(start).params
        )
        # A study ends when its user says so, and until then a converged search restarts. A narrow
        # one would restart as narrowly, so a wide one takes its place.
        self._narrow = bool(latest)
        options = self._options | {"seed": self._seed, "restarts": 0 if latest else 2**31}
        if latest:
            options["sigma0"] = self._space.spread([ledger.finished(number) for number in latest])
        self._optimizer = _optimizer(self._space, options)
        self._worst: float | None = None
        self._generation = _name(origin, decision)
        self._points: list[Point] = self._optimizer.ask()

    def propose(self, trial: FrozenTrial) -> dict[str, Any]:
        while (sources := self._sources()) is not None:
            self._step(sources)
        claims, results = self._progress()

        note: dict[str, Any] = {"decisions": self._decisions}
        # An enqueued value overrides the row's, so such a trial would tell nothing about the row.
        enqueued = not self.kinds.keys().isdisjoint(trial.system_attrs.get("fixed_params", ()))
        row = SPARE if enqueued else self._free_row(trial, claims, results)
        if not enqueued:
            note |= {"generation": self._generation, "row": row}
        self._ledger.write(trial, note)
        self._decisions = {}
        point = self._spare_point(trial, results) if row == SPARE else self._points[row]
        return self._space.parameters(point)

    def _sources(self) -> list[int] | None:
        """The trial of each row, once the generation is complete."""
        sources: list[int] | None = self._ledger.decision(self._generation)
        if sources is None and len(results := self._progress()[1]) == len(self._points):
            sources = self._decisions[self._generation] = [results[k] for k in sorted(results)]
        return sources

    def _best_start(self) -> int | None:
        """None for the middle of the space, which is a better bet than one random trial."""
        known = [
            trial
            for trial in self._ledger.trials
            if trial.state == TrialState.COMPLETE
            and self.kinds.items() <= trial.distributions.items()
        ]
        if not known or (len(known) == 1 and "fixed_params" not in known[0].system_attrs):
            return None
        return min(known, key=lambda trial: _standing(trial, self._sign)).number

    def _progress(self) -> tuple[dict[int, int], dict[int, int]]:
        """The row of each trial in this generation, and the first finished trial of each row."""
        trials, claims = self._ledger.trials, self._ledger.claims[self._generation]
        # Another version may have a larger population.
        claims = {number: row for number, row in claims.items() if row < len(self._points)}
        unfinished = set(self._ledger.unfinished)
        results = {
            row: number
            for number, row in sorted(claims.items(), reverse=True)
            if row != SPARE and number not in unfinished and number < len(trials)
        }
        return claims, results

    def _free_row(self, trial: FrozenTrial, claims: dict[int, int], results: dict[int, int]) -> int:
        ledger = self._ledger
        taken = set(claims.values())
        if free := [row for row in range(len(self._points)) if row not in taken]:
            # Earlier trials in other processes may be choosing at this moment.
            ahead = sum(
                number < trial.number and NOTE not in ledger.trials[number].system_attrs
                for number in ledger.unfinished
            )
            return free[ahead % len(free)]
        # A trial whose process was killed stays "running". Once many later ones have come and
        # gone, its row is given out again.
        latest = {row: number for number, row in sorted(claims.items()) if row != SPARE}
        number, row = min((number, row) for row, number in latest.items() if row not in results)
        overtaken_by = sum(later > number and later not in ledger.unfinished for later in claims)
        return row if overtaken_by >= len(self._points) + len(ledger.unfinished) else SPARE

    def _spare_point(self, trial: FrozenTrial, results: dict[int, int]) -> Point:
        """A new point between the generation's best so far and another of its points."""
        chance = random.Random(self._seed + trial.number)
        best = min(
            results,
            key=lambda row: _standing(self._ledger.trials[results[row]], self._sign),
            default=chance.randrange(len(self._points)),
        )
        other = chance.choice(self._points[:best] + self._points[best + 1 :] or self._points)
        return self._space.between(self._points[best], other, chance.random())

    def _step(self, sources: list[int]) -> None:
        trials = [self._ledger.finished(number) for number in sources]
        if not self._space.were_run(self._points, trials):
            self._take_over(sources)
            return
        self._optimizer.tell(self._values(trials))
        self._generation = _name(self._generation, sources)
        if self._narrow and self._optimizer.stop:
            origin = _name(self._generation)
            self._begin(origin, int(origin, 16))
        else:
            self._points = self._optimizer.ask()

    def _take_over(self, sources: list[int]) -> None:
        """Goes on from the end of a search that another CPU or version ran with other points.

        Each build has its own sequel, so that two of them never spoil each other's generations.
        """
        build = build_info()
        origin = _name(
            self._generation, build["version"], build["compiler"], build["instruction_set"]
        )
        generation = self._generation
        while later := self._ledger.decision(generation := _name(generation, sources)):
            sources = later
        self._begin(origin, int(origin, 16), sources)

    def _values(self, trials: list[FrozenTrial]) -> list[float]:
        """Infeasible and pruned trials get values in their order, worse than any true one."""
        standings = [_standing(trial, self._sign) for trial in trials]
        true = [standing[1] for standing in standings if standing[0] == 0]
        known = true if self._worst is None else [*true, self._worst]
        self._worst = max((value for value in known if math.isfinite(value)), default=None)
        worst = self._worst or 0.0
        others = sorted({standing for standing in standings if standing[0] in (1, 2)})
        made_up = {
            standing: worst + (abs(worst) or 1) * (1 + place) / len(others)
            for place, standing in enumerate(others)
        }
        return [s[1] if s[0] == 0 else made_up.get(s, math.nan) for s in standings]
