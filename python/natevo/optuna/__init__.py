"""natevo as an Optuna sampler: `optuna.create_study(sampler=natevo.optuna.NESSampler())`."""

from .._extras import needs

with needs("optuna", "natevo.optuna"):
    from ._sampler import NESSampler

__all__ = ["NESSampler"]
