"""NumPy versions of every method: the oracles of the tests and the baselines of the benchmarks.

They share no code with the library. Every class minimises and has the same shape:

    method = Method(mean, sigma, popsize, **settings)   # sigma: a number, or one per variable
    X = method.ask(z)       # z: standard normal draws of shape method.noise_shape
    method.tell(values)
    method.mean, method.std

With mirroring z has popsize / 2 rows, and rows 2k and 2k + 1 of X come from +z[k] and -z[k].
Equal values do not share their utilities: they are ranked in an arbitrary order.
"""

from .archive import ArchiveNES
from .crfmnes import CRFMNES
from .enes import ENES
from .fmnes import FMNES
from .lm_nes import LMNES
from .nes import NES, LiteralNES, NESDual
from .pgpe import PGPE, OpenAIES
from .r1nes import R1NES
from .search_gradient import SearchGradient
from .snes import SNES
from .xnes import XNES, XNESAdaptive, XNESLowRank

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
    "LiteralNES",
    "NESDual",
    "OpenAIES",
    "SearchGradient",
    "XNESAdaptive",
    "XNESLowRank",
]
