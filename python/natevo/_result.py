"""What a run reports."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ._convert import Floats
from ._log import Evaluations
from ._printing import describe
from ._variables import Decoder, _label

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Status(StrEnum):
    """Why a run ended. Each member equals its name in lower case: `status == "converged"`."""

    RUNNING = "running"
    TARGET = "target"
    CONVERGED = "converged"
    MAX_EVALS = "max_evals"
    MAX_TIME = "max_time"
    FLAT = "flat"
    STAGNATED = "stagnated"
    DIVERGED = "diverged"
    NO_FINITE_VALUE = "no_finite_value"
    CALLBACK = "callback"

    def __str__(self) -> str:
        return self.value


@dataclass(eq=False, repr=False, slots=True)
class History:
    """The course of a run: at most 1,024 generations, evenly spaced, and the latest one."""

    generation: NDArray[np.int64]
    evaluations: NDArray[np.int64]
    best: Floats
    """The best feasible value so far; NaN while there is none."""
    median: Floats
    """The median of the generation's finite values."""
    step_size: Floats
    """The average standard deviation of the variables."""
    mean: Floats
    """The mean of the first 16 variables, one row per entry. A Choice shows its likeliest index."""
    names: tuple[str, ...] | None
    """The names of typed variables."""
    choices: dict[str, tuple[str, ...]]
    """For each Choice, by name, the text that goes with each index."""

    def __len__(self) -> int:
        return len(self.generation)

    def __repr__(self) -> str:
        return f"History({len(self)} entries)"


@dataclass(eq=False, repr=False, slots=True)
class Result:
    """The outcome of a run, in the user's units and sign."""

    x: Any
    """The best point: an array, or a dict for typed variables. None if no value was finite."""
    fun: float
    """The value at `x`. In a noisy run, an estimate of its mean."""
    fun_error: float
    """The standard error of `fun` in a noisy run, else 0."""
    residuals: Floats | None
    """Those of `x`, in the shape that the objective gave them. In a noisy run, their average."""
    stderr: Any
    """The standard errors of a confirmed least-squares fit, in the form of `x`; else None. They are
    inf where the data do not fix a variable, and NaN on a bound and for integers and choices."""
    covariance: Floats | None
    """That of the same fit, with the variables in their order."""
    violation: float
    """The most by which `x` breaks a constraint."""
    nfev: int
    nit: int
    failed_evals: int
    restarts: int
    success: bool
    """The target was reached or, without one, a search converged; and `x` is feasible."""
    status: Status
    message: str
    seed: int
    """Repeats the run, also if no seed was given."""
    method: str
    mean: Any
    """The centre of the search distribution, in the form of `x`."""
    distribution: Any
    """The final distribution, if the run started from one."""
    history: History
    evaluations: Evaluations
    """Every point and its outcome."""

    def plot(self) -> Figure:
        """Draws the values, the step size, the variables and the workers in a new pyplot figure."""
        from ._plot import plot

        return plot(self)

    def __repr__(self) -> str:
        return describe(self)


# A callback gets a result each generation, so these are made once for a run.
_labels: WeakKeyDictionary[Decoder, dict[str, tuple[str, ...]]] = WeakKeyDictionary()


def _choice_labels(decoder: Decoder) -> dict[str, tuple[str, ...]]:
    if decoder not in _labels:
        _labels[decoder] = {
            name: tuple(choice if isinstance(choice, str) else _label(choice) for choice in choices)
            for name, choices in decoder._choices.items()
        }
    return dict(_labels[decoder])


_STATUSES = {status.value: status for status in Status}


def make_result(fields: tuple[Any, ...], decoder: Decoder | None) -> Result:
    """From the fields that the extension reports, which it takes over."""
    result = Result(*fields)
    names, choices = (decoder.names or None, _choice_labels(decoder)) if decoder else (None, {})
    columns: tuple[Any, ...] = (*fields[-2], names, choices)
    result.history = History(*columns)
    result.evaluations = Evaluations(fields[-1], decoder)
    result.status = _STATUSES[result.status]
    if decoder:
        result.x = None if result.x is None else decoder(result.x)
        result.mean = decoder(result.mean)
        result.stderr = None if result.stderr is None else decoder.spreads(result.stderr)
    return result
