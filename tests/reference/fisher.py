"""The search gradient, Fisher matrix and natural gradient of given scores, one row per sample."""

from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.blas import dsyrk


def search_gradient(S, a):
    return a @ S / len(S)


def fisher_matrix(S):
    return S.T @ S / len(S)


def natural_gradient(S, a, damping=0.0):
    # Cholesky reads one triangle only, and BLAS takes either layout of S without a copy.
    if S.flags.f_contiguous:
        F = dsyrk(1 / len(S), S, trans=1, lower=1)
    else:
        F = dsyrk(1 / len(S), S.T, lower=1)
    return damped_solve(F, search_gradient(S, a), damping)


def damped_solve(A, b, damping):
    """Solve (A + damping I) x = b from the lower triangle of A, overwriting A."""
    if damping:
        A.flat[:: len(A) + 1] += damping
    factor = cho_factor(A, lower=True, overwrite_a=True, check_finite=False)
    return cho_solve(factor, b, check_finite=False)
