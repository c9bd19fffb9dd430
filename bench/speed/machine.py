"""The rows that set large generations beside what the machine can do."""

from .cases import Feature, Work, generation

LIMITS = [
    Feature("limits", "against the machine", work, "", bare, label, "numpy")
    for task, label, rows in [
        (
            "filling",
            "writing the population once",
            [("snes", 250_001, 42), ("crfmnes", 250_001, 42), ("pgpe", 4097, 4000)],
        ),
        (
            "multiplying",
            "its two products of population by d by d, in OpenBLAS",
            [("xnes", 333, 4000), ("xnes", 4097, 28), ("enes", 333, 4000)],
        ),
    ]
    for method, d, popsize in rows
    for work, bare in [(generation(method, d, popsize), Work(task, d=d, popsize=popsize))]
]
