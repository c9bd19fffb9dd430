"""Natural Evolution Strategies for black-box optimisation.

>>> import natevo
>>> result = natevo.minimize(lambda x: ((x - 2) ** 2).sum(), [0.0, 0.0], seed=1)
>>> result.x.round(6)
array([2., 2.])
"""

import importlib as _importlib
import typing as _typing

from ._core import CheckpointError
from ._core import version as __version__
from ._distribution import Distribution, Gaussian
from ._front import Front
from ._kernels import (
    BuildInfo,
    build_info,
    fisher_matrix,
    natural_gradient,
    search_gradient,
    standard_normal,
)
from ._log import Evaluations
from ._methods import (
    CRFMNES,
    ENES,
    FMNES,
    LMNES,
    NES,
    PGPE,
    R1NES,
    SNES,
    XNES,
    ArchiveNES,
    Method,
    OpenAIES,
    SearchGradient,
)
from ._minimize import least_squares, maximize, minimize, pareto
from ._optimizer import Optimizer
from ._outcome import Outcome
from ._result import History, Result, Status
from ._trial import Trial
from ._variables import Choice, Integer, Real

__all__ = [
    "CRFMNES",
    "ENES",
    "FMNES",
    "LMNES",
    "NES",
    "PGPE",
    "R1NES",
    "SNES",
    "XNES",
    "ArchiveNES",
    "BuildInfo",
    "CheckpointError",
    "Choice",
    "Distribution",
    "Evaluations",
    "Front",
    "Gaussian",
    "History",
    "Integer",
    "Method",
    "OpenAIES",
    "Optimizer",
    "Outcome",
    "Real",
    "Result",
    "SearchGradient",
    "Status",
    "Trial",
    "__version__",
    "build_info",
    "fisher_matrix",
    "least_squares",
    "maximize",
    "minimize",
    "natural_gradient",
    "pareto",
    "search_gradient",
    "standard_normal",
]

# Each adapter imports a large optional package, so it is loaded at its first use.
if _typing.TYPE_CHECKING:
    from . import optuna as optuna
    from . import ray as ray
    from . import scipy as scipy
else:

    def __getattr__(name: str) -> object:
        if name in ("optuna", "ray", "scipy"):
            return _importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
