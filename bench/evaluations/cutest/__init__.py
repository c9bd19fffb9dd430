"""Evaluations to target on CUTEst, beside the solvers that users would otherwise pick."""
