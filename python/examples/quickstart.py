"""Fits a two-parameter model to real measurements, and compares with the certified answer.

The data are Misra1a from NIST's Statistical Reference Datasets: monomolecular adsorption in a
dental research study by D. Misra (NIST, 1978).
"""

import natevo
import numpy as np
from numpy.typing import NDArray

# fmt: off
PRESSURE = np.array([77.6, 114.9, 141.1, 190.8, 239.9, 289.0, 332.8,
                     378.4, 434.8, 477.3, 536.8, 593.1, 689.1, 760.0])
VOLUME = np.array([10.07, 14.73, 17.94, 23.93, 29.61, 35.18, 40.02,
                   44.82, 50.76, 55.05, 61.01, 66.40, 75.47, 81.78])
# fmt: on
CERTIFIED = np.array([2.3894212918e02, 5.5015643181e-04])
CERTIFIED_ERRORS = np.array([2.7070075241e00, 7.2668688436e-06])


def residuals(b: NDArray[np.float64]) -> NDArray[np.float64]:
    return VOLUME - b[0] * (1 - np.exp(-b[1] * PRESSURE))


def fit(seed: int = 1) -> natevo.Result:
    # NIST's farther starting point. The parameters differ by six orders of magnitude.
    return natevo.least_squares(residuals, [500, 1e-4], bounds=(0, None), seed=seed)


if __name__ == "__main__":
    result = fit()
    print(result)
    print("relative error against NIST's certified values:", abs(result.x / CERTIFIED - 1))
    print("and of the standard errors:", abs(result.stderr / CERTIFIED_ERRORS - 1))
