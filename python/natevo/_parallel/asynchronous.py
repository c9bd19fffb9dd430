"""Gives each worker a new point as soon as it is free."""

from loky import cpu_count

from .. import _core
from .._trial import Trial
from .crew import Crew
from .tasks import Reply


class Feeder:
    """A dispatcher for Minimizer.run_trials. Each task is one trial, and its `first` is the id."""

    def __init__(self, crew: Crew) -> None:
        self._crew = crew
        self.width = crew.pool.width or cpu_count()

    def __call__(self, queue: _core.Queue) -> None:
        crew = self._crew
        out: dict[int, Trial] = {}
        again: list[Trial] = []

        def take(reply: Reply, left: int) -> None:
            if left:
                again.append(out[reply.first])
                return
            del out[reply.first]
            constraints = None if reply.constraints is None else reply.constraints[0]
            queue.report(reply.first, reply.values[0], constraints, reply.notes[0])

        told = self.width
        while not queue.over:
            if crew.widest() > told:
                queue.expect_workers(told := crew.widest())
            while len(crew.running) < (crew.pool.width or self.width):
                trial = again.pop() if again else queue.take()
                if trial is None:
                    break
                out[trial.id] = trial
                seed = trial.seed if crew.evaluation.pass_seed else None
                # The objective may change its argument.
                crew.send(trial.id, [seed], trial.x[None].copy())
            crew.receive(take, lambda first: out[first].x)
        crew.drop()
