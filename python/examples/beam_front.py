"""Trades the mass of a steel cantilever against how far its tip sags.

The beam is an I-section, 2 m long, with 20 kN at its tip. Lengths are in millimetres.
"""

import natevo

LENGTH, LOAD = 2000, 20_000
STIFFNESS, DENSITY, ALLOWED_STRESS = 210_000, 7.85e-6, 160  # MPa, kg/mm³, MPa
DESIGN = {
    "height": natevo.Real(100, 400),
    "width": natevo.Real(50, 250),
    "web": natevo.Real(3, 20),
    "flange": natevo.Real(3, 30),
}


def simulate(x: dict[str, float]) -> natevo.Outcome:
    inner = x["height"] - 2 * x["flange"]
    area = 2 * x["width"] * x["flange"] + inner * x["web"]
    inertia = (x["width"] * x["height"] ** 3 - (x["width"] - x["web"]) * inner**3) / 12
    mass = DENSITY * area * LENGTH
    sag = LOAD * LENGTH**3 / (3 * STIFFNESS * inertia)
    stress = LOAD * LENGTH * x["height"] / (2 * inertia)
    # Slender plates would buckle.
    margins = [1 - stress / ALLOWED_STRESS, 72 * x["web"] - inner, 18 * x["flange"] - x["width"]]
    return natevo.Outcome([mass, sag], inequalities=margins)


def design(seed: int = 1) -> natevo.Front:
    return natevo.pareto(simulate, DESIGN, max_evals=500, seed=seed)


if __name__ == "__main__":
    front = design()
    print(front)
    mass, sag = front.fun.T
    print("the lightest that sags under 2 mm:", front.x[(sag < 2).argmax()])
