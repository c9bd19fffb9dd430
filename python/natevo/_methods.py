"""The settings of each method. None stands for a default that depends on the problem."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from ._convert import flag, real, reject


@dataclass(frozen=True)
class Method:
    """The base of the settings classes, which `method=` takes in place of a name."""

    name: ClassVar[str]

    def __post_init__(self) -> None:
        for field, value in vars(self).items():
            default = getattr(type(self), field)
            if isinstance(default, bool):
                value = flag(field, value)
            elif isinstance(default, str):
                if not isinstance(value, str):
                    reject(field, value, f"a name such as {default!r}", TypeError)
                value = value.strip().lower()
            elif value is not None or default is not None:
                value = real(field, value)
            object.__setattr__(self, field, value)


@dataclass(frozen=True)
class SearchGradient(Method):
    """The plain search gradient, without the Fisher matrix: a point of comparison.

    With a `learning_rate` the step is exactly that times the gradient. Without one, the gradient is
    taken in units of the present standard deviations and correlations fade, which is safe at any
    scale.
    """

    name = "search-gradient"
    learning_rate: float | None = None
    shaping: Literal["rank", "raw"] = "rank"
    baseline: bool = True
    mirrored: bool = False


@dataclass(frozen=True)
class NES(Method):
    """NES with a sampled Fisher matrix, solved by Cholesky.

    `shaping` weighs samples by their "rank" or their "raw" values. `baseline` centres those weights
    and the scores. `damping` is the multiple of the true Fisher matrix that is added to the sampled
    one. `max_step` limits a step's length in the Fisher metric; by default only steps on raw values
    have no limit. The textbook algorithm is

    >>> literal = NES(learning_rate=0.01, shaping="raw", baseline=False, damping=0)
    """

    name = "nes"
    learning_rate: float | None = None
    shaping: Literal["rank", "raw"] = "rank"
    baseline: bool = True
    damping: float | None = None
    max_step: float | None = None
    mirrored: bool = False


@dataclass(frozen=True)
class ENES(Method):
    """Exact NES: the Fisher matrix of the Cholesky factor in closed form, with block baselines."""

    name = "enes"
    learning_rate: float | None = None
    mirrored: bool = False


@dataclass(frozen=True)
class XNES(Method):
    """Exponential NES. `learning_rate` is that of the step size and the shape.

    `adapt_learning_rate` raises the rates on easy problems and lowers them on rugged ones.
    """

    name = "xnes"
    learning_rate: float | None = None
    adapt_learning_rate: bool = False
    mirrored: bool = False


@dataclass(frozen=True)
class FMNES(Method):
    """Fast moving NES: distance-weighted xNES with a rank-one term."""

    name = "fmnes"


@dataclass(frozen=True)
class ArchiveNES(Method):
    """NES that solves the sampled Fisher system over an archive of recent evaluations.

    `model=False` leaves only its rank-based step.
    """

    name = "archive-nes"
    model: bool = True


@dataclass(frozen=True)
class SNES(Method):
    """Separable NES: one standard deviation per variable, which moves at `learning_rate`."""

    name = "snes"
    learning_rate: float | None = None
    mirrored: bool = False


@dataclass(frozen=True)
class R1NES(Method):
    """Rank-one NES: a round distribution with one long axis, which move at `learning_rate`."""

    name = "r1nes"
    learning_rate: float | None = None
    mirrored: bool = False


@dataclass(frozen=True)
class CRFMNES(Method):
    """Cost-reduced FM-NES: a diagonal covariance with one long axis."""

    name = "crfmnes"


@dataclass(frozen=True)
class LMNES(Method):
    """CR-FM-NES that measures its first scale, and takes quasi-Newton steps while they work.

    `model=False` leaves only the first scale and the rank-based step.
    """

    name = "lm-nes"
    model: bool = True


@dataclass(frozen=True)
class PGPE(Method):
    """Policy gradients with parameter-based exploration.

    `learning_rate` and ClipUp's `max_speed` are lengths in the units of x. If both are left out,
    steps follow the current standard deviations, so that the method can converge.
    """

    name = "pgpe"
    optimizer: Literal["clipup", "adam"] = "clipup"
    learning_rate: float | None = None
    max_speed: float | None = None
    sigma_learning_rate: float = 0.1


@dataclass(frozen=True)
class OpenAIES(Method):
    """OpenAI's evolution strategy: PGPE with Adam and standard deviations that do not adapt.

    A `learning_rate` is in the units of x, and sigma then stays fixed. Left out, the rate follows
    sigma, and both are cut whenever progress stalls.
    """

    name = "openai-es"
    learning_rate: float | None = None
    weight_decay: float = 0.0
