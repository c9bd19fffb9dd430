"""Finds the lightest coil spring that meets limits on deflection, stress, surge and size.

This is the tension/compression spring, a standard problem of engineering design. Lengths are in
inches. The best published weight is 0.012665.
"""

import natevo

PUBLISHED = 0.012665
DESIGN = {
    "wire": natevo.Real(0.05, 2),
    "coil": natevo.Real(0.25, 1.3),
    "turns": natevo.Real(2, 15),
}


def simulate(x: dict[str, float]) -> natevo.Outcome:
    d, D, N = x["wire"], x["coil"], x["turns"]
    deflection = D**3 * N / (71785 * d**4)
    stress = (4 * D**2 - d * D) / (12566 * (D * d**3 - d**4)) + 1 / (5108 * d**2)
    surge_frequency = 140.45 * d / (D**2 * N)
    margins = [deflection - 1, 1 - stress, surge_frequency - 1, 1.5 - (d + D)]
    return natevo.Outcome((N + 2) * D * d**2, inequalities=margins)


def design(seed: int = 1) -> natevo.Result:
    return natevo.minimize(simulate, DESIGN, seed=seed)


if __name__ == "__main__":
    result = design()
    print(result)
    print(f"violation {result.violation:.1e}; the published weight is {PUBLISHED}")
