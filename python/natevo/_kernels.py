"""The steps of a generation, for use on their own."""

from typing import Any, TypedDict

from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._convert import Floats, array, is_float32, real, reject, seed_number, vector


class BuildInfo(TypedDict):
    version: str
    compiler: str
    eigen: str
    instruction_set: str
    available: list[str]


def build_info() -> BuildInfo:
    """How the extension was built, and which instruction set it uses.

    That is the widest of `available`, unless the environment variable NATEVO_INSTRUCTION_SET names
    a narrower one ("baseline" or "avx2") when natevo is first used.

    >>> info = build_info()
    >>> info["instruction_set"] in info["available"]
    True
    """
    return _core.build_info()


def standard_normal(
    shape: int | tuple[int, ...],
    seed: int | None = None,
    *,
    generation: int = 0,
    channel: int = 0,
    first_row: int = 0,
    dtype: DTypeLike = float,
) -> NDArray[Any]:
    """Standard normal numbers of shape n or (n, d), as the optimisers draw them.

    The seed, the generation and the channel name an endless table with d columns, of which any
    rows can be had directly. An optimiser takes its samples from channel 0.

    >>> table = standard_normal((6, 3), seed=1)
    >>> bool((standard_normal((2, 3), seed=1, first_row=4) == table[4:]).all())
    True
    """
    sizes = tuple(shape) if isinstance(shape, (tuple, list)) else (shape,)
    if len(sizes) not in (1, 2):
        reject("shape", shape, "n or (n, d)")
    return _core.standard_normal(
        sizes, seed_number(seed), generation, channel, first_row, is_float32(dtype)
    )


def search_gradient(scores: ArrayLike, fitness: ArrayLike) -> Floats:
    """S'f / n, for scores S with one row per sample.

    >>> search_gradient([[1.0, 0.0], [0.0, 2.0]], [1.0, 3.0])
    array([0.5, 3. ])
    """
    return _core.search_gradient(array("scores", scores), vector("fitness", fitness))


def fisher_matrix(scores: ArrayLike) -> Floats:
    """S'S / n.

    >>> fisher_matrix([[1.0, 0.0], [0.0, 2.0]])
    array([[0.5, 0. ],
           [0. , 2. ]])
    """
    return _core.fisher_matrix(array("scores", scores))


def natural_gradient(scores: ArrayLike, fitness: ArrayLike, damping: float = 0.0) -> Floats:
    """(F + damping I)^-1 S'f / n, by Cholesky on the smaller of the primal and the dual system.

    A singular matrix raises ValueError.

    >>> natural_gradient([[1.0, 0.0], [0.0, 2.0]], [1.0, 3.0])
    array([1. , 1.5])
    """
    return _core.natural_gradient(
        array("scores", scores), vector("fitness", fitness), real("damping", damping)
    )
