"""The rows of the tables."""

import math
from dataclasses import dataclass, field, replace
from typing import Any


def parameter_count(d: int) -> int:
    return d + d * (d + 1) // 2


@dataclass(frozen=True)
class Work:
    """One thing to time. `task` names the function that each contender has for it."""

    task: str
    method: str = ""
    d: int = 0
    popsize: int = 0
    options: dict[str, Any] = field(default_factory=dict)  # passed on to natevo

    def __str__(self) -> str:
        parts = [f"`{self.method or self.task}`"]
        if self.task in ("search_gradient", "fisher_matrix", "natural_gradient"):
            parts.append(f"P = {parameter_count(self.d)}")
        elif self.d:
            parts.append(f"d = {self.d:,}")
        if self.popsize:
            parts.append(f"population {self.popsize:,}")
        return ", ".join(parts)


@dataclass(frozen=True)
class Race:
    """natevo against every other contender that can do the work."""

    work: Work

    @property
    def topic(self) -> str:
        return self.work.task


@dataclass(frozen=True)
class Feature:
    """natevo alone, or against one named baseline."""

    topic: str
    label: str
    work: Work
    baseline: Work | None = None
    baseline_label: str = ""
    baseline_contender: str = "natevo"


def generation(method: str, d: int, popsize: int, **options: Any) -> Work:
    return Work("generation", method, d, popsize, options)


def usual_generation(method: str, d: int) -> Work:
    popsize = 3 * parameter_count(d) if method == "nes" else 4 + int(3 * math.log(d))
    return generation(method, d, popsize + popsize % 2)


def option(topic: str, work: Work, label: str, plain_label: str) -> Feature:
    """The work against itself without its options."""
    return Feature(topic, label, work, replace(work, options={}), plain_label)


RACES = [
    *(
        Race(usual_generation(method, d))
        for method, sizes in {
            "nes": (10, 30),
            "enes": (100,),
            "fmnes": (10, 100),
            "xnes": (10, 100, 4097),
            "snes": (10, 1000, 90_001),
            "crfmnes": (10, 1000, 250_001),
            "r1nes": (250_001,),
            "pgpe": (250_001,),
            "openai-es": (250_001,),
        }.items()
        for d in sizes
    ),
    *(Race(Work("sampling", d=d, popsize=n)) for d, n in [(3, 7), (17, 4000), (250_001, 42)]),
    *(
        Race(Work(task, d=d, popsize=n))
        for task in ("scores", "search_gradient", "fisher_matrix", "natural_gradient")
        for d, n in [(3, 27), (17, 510), (61, 4000)]
    ),
]

LINEAR_COST = ("snes", "crfmnes", "r1nes", "pgpe", "openai-es")
TRIVIAL_RUN = Work("evaluation", "crfmnes", 10, 10)

FEATURES = [
    *(
        option(topic, generation(method, 100_000, 38, **options), label, plain_label)
        for topic, options, label, plain_label in [
            ("float32", {"dtype": "float32"}, "float32", "float64"),
            ("threads", {"threads": 2}, "two threads", "one thread"),
        ]
        for method in LINEAR_COST
    ),
    *(
        option("bounds", generation(method, d, popsize, bounds=(-bound, bound)), label, "without")
        for method, d, popsize in [("xnes", 10, 10), ("xnes", 100, 18), ("crfmnes", 1000, 24)]
        for bound, label in [(500, "far from its bounds"), (2, "at its bounds")]
    ),
    Feature("minimize", "per evaluation", TRIVIAL_RUN, TRIVIAL_RUN, "fcmaes", "fcmaes"),
    option(
        "workers",
        Work("busy_generation", "xnes", 10, 20, {"workers": 2}),
        "5 ms objective, two workers",
        "one worker",
    ),
    *(
        Feature(
            "large",
            "float32, through `minimize`",
            Work("large_generation", "snes", d, 64, {"dtype": "float32"}),
        )
        for d in (10**5, 10**6, 10**7)
    ),
    Feature("import", "`import natevo` beyond NumPy", Work("startup")),
    *(
        Feature("construct", "constructing", Work("construction", method, d, popsize))
        for method, d, popsize in [("xnes", 10, 10), ("snes", 1000, 24)]
    ),
]


def sweep() -> list[Race]:
    """Every method across the sizes, each with a usual and a large population."""
    largest_d = {"search-gradient": 333, "nes": 61, "xnes": 4097, "enes": 333, "fmnes": 333}
    races = []
    for method in (*largest_d, *LINEAR_COST):
        for d in (3, 17, 61, 333, 4097, 250_001):
            if d > largest_d.get(method, d):
                continue
            n = min(4000, 20_000_000 // d, 4000 if method in LINEAR_COST else 4 * 10**9 // d**2)
            races += [Race(usual_generation(method, d)), Race(generation(method, d, n + n % 2))]
    return races
