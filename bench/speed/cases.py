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
    target: float | None = None  # the fastest rival's time over natevo's
    # False where the target is set against the method as published, so that NumPy with natevo's
    # own low-rank or dual form is shown but is not a rival.
    structured_is_rival: bool = True

    @property
    def topic(self) -> str:
        return self.work.task


@dataclass(frozen=True)
class Feature:
    """natevo alone, or against one named baseline."""

    topic: str
    label: str
    work: Work
    target: str = ""
    baseline: Work | None = None
    baseline_label: str = ""
    baseline_contender: str = "natevo"


def generation(method: str, d: int, popsize: int, **options: Any) -> Work:
    return Work("generation", method, d, popsize, options)


def kernel(task: str, d: int) -> Work:
    return Work(task, d=d, popsize=3 * parameter_count(d))


def option(topic: str, work: Work, label: str, plain_label: str, target: str) -> Feature:
    """The work against itself without its options."""
    return Feature(topic, label, work, target, replace(work, options={}), plain_label)


RACES = [
    Race(Work("sampling", d=1000, popsize=100), 4),
    *(Race(kernel("scores", d)) for d in (10, 40)),
    *(Race(kernel("search_gradient", d)) for d in (10, 40)),
    *(Race(kernel("fisher_matrix", d)) for d in (10, 40)),
    *(Race(kernel("natural_gradient", d), 1) for d in (10, 20, 30, 40)),
    Race(generation("search-gradient", 10, 100)),
    *(Race(generation("nes", d, 3 * parameter_count(d)), 2) for d in (10, 30)),
    Race(generation("nes", 30, 100)),
    Race(generation("xnes", 10, 10), 2, structured_is_rival=False),
    Race(generation("xnes", 100, 18), 12, structured_is_rival=False),
    Race(generation("xnes", 1000, 24), 60, structured_is_rival=False),
    *(
        Race(generation(method, d, popsize), target)
        for methods, rows in [
            (["snes"], [(10, 10, 4), (1000, 24, 5), (100_000, 38, 5)]),
            (["crfmnes"], [(10, 10, 2), (1000, 24, 8), (100_000, 38, 8)]),
            (["pgpe", "openai-es"], [(10, 10, 2), (1000, 24, 8), (10_000, 256, 8)]),
            (["enes", "fmnes", "r1nes"], [(10, 10, 2), (100, 18, 2), (1000, 24, 2)]),
        ]
        for method in methods
        for d, popsize, target in rows
    ),
]

LINEAR_COST = ("snes", "crfmnes", "r1nes", "pgpe", "openai-es")
TRIVIAL_RUN = Work("evaluation", "crfmnes", 10, 10)

FEATURES = [
    *(
        option(topic, generation(method, 100_000, 38, **options), label, plain_label, target)
        for topic, options, label, plain_label, target in [
            ("float32", {"dtype": "float32"}, "float32", "float64", "1.7x"),
            ("threads", {"threads": 2}, "two threads", "one thread", "1.6x"),
        ]
        for method in LINEAR_COST
    ),
    *(
        option(
            "bounds",
            generation(method, d, popsize, bounds=(-bound, bound)),
            label,
            "without",
            "0.77x (30% added)",
        )
        for method, d, popsize in [
            ("xnes", 10, 10),
            ("xnes", 100, 18),
            ("snes", 10, 10),
            ("snes", 1000, 24),
            ("crfmnes", 1000, 24),
        ]
        for bound, label in [(500, "far from its bounds"), (2, "at its bounds")]
    ),
    Feature("minimize", "per evaluation", TRIVIAL_RUN, "2x", TRIVIAL_RUN, "fcmaes", "fcmaes"),
    option(
        "workers",
        Work("busy_generation", "xnes", 10, 20, {"workers": 2}),
        "5 ms objective, two workers",
        "one worker",
        "1.8x",
    ),
    *(
        Feature(
            "large",
            "float32, through `minimize`",
            Work("large_generation", "snes", d, 64, {"dtype": "float32"}),
            "linear in d, under 600 MB",
        )
        for d in (10**5, 10**6, 10**7)
    ),
    Feature("import", "`import natevo` beyond NumPy", Work("startup"), "under 20 ms"),
    *(
        Feature("construct", "constructing", Work("construction", method, d, popsize))
        for method, d, popsize in [("xnes", 10, 10), ("snes", 1000, 24)]
    ),
]


def sweep() -> list[Race]:
    """Sizes that nobody tuned to, each with a usual and a large population."""
    largest_d = {"search-gradient": 333, "nes": 61, "xnes": 4097, "enes": 333, "fmnes": 333}
    races = [
        Race(Work("sampling", d=d, popsize=n), 2) for d, n in [(3, 7), (17, 4000), (250_001, 42)]
    ]
    for task in ("scores", "search_gradient", "fisher_matrix", "natural_gradient"):
        races += [Race(Work(task, d=d, popsize=n), 2) for d, n in [(3, 27), (17, 510), (61, 4000)]]
    for method in (*largest_d, *LINEAR_COST):
        for d in (3, 17, 61, 333, 4097, 250_001):
            if d > largest_d.get(method, d):
                continue
            usual = 3 * parameter_count(d) if method == "nes" else 4 + int(3 * math.log(d))
            large = min(4000, 20_000_000 // d, 4000 if method in LINEAR_COST else 4 * 10**9 // d**2)
            races += [Race(generation(method, d, n + n % 2), 2) for n in (usual, large)]
    return races
