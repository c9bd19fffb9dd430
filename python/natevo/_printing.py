"""What print(result) shows."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterator
from itertools import islice, repeat
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from ._result import Result

MOST_VARIABLES = 50
MOST_FAILURES = 3


def describe(result: Result) -> str:
    lines = [
        ("success", str(result.success)),
        ("status", str(result.status)),
        *(
            ("" if index else "message", line)
            for index, line in enumerate(textwrap.wrap(result.message, 80))
        ),
        ("fun", _with_error(result.fun, result.fun_error or None)),
    ]
    if result.violation:
        lines.append(("violation", f"{result.violation:.3g}"))
    lines += _variables(result)
    lines += [("nfev", str(result.nfev)), ("nit", str(result.nit))]
    if result.restarts:
        lines.append(("restarts", str(result.restarts)))
    if result.failed_evals:
        lines.append(("failed_evals", str(result.failed_evals)))
        lines += [("", line) for line in _failures(result)]
    lines += [("method", result.method), ("seed", str(result.seed))]
    width = max(len(label) for label, _ in lines)
    return "\n".join(f"{label:>{width}}{':' if label else ' '} {text}" for label, text in lines)


def _with_error(value: Any, error: float | None) -> str:
    """An error has two digits, and the value as many places."""
    if not isinstance(value, (float, np.floating)):
        return repr(value.item() if isinstance(value, np.generic) else value)
    if error is None or math.isnan(error):
        return f"{value:.{7 if isinstance(value, np.float32) else 10}g}"
    value = float(value)
    if not (0 < error < math.inf and 0 < abs(value) < math.inf):
        return f"{value:.10g} ± {error:.2g}"
    digits = 2 + math.floor(math.log10(abs(value))) - math.floor(math.log10(error))
    # Without "#", the zeros that are significant would be dropped.
    shown = [f"{value:#.{min(max(digits, 1), 16)}g}", f"{error:#.2g}"]
    return " ± ".join(text.removesuffix(".").replace(".e", "e") for text in shown)


def entries(x: Any, typed: bool = False, label: str = "x") -> Iterator[tuple[str, Any]]:
    """Each variable of a point of any form, with how one would write it. A choice stays whole."""
    if isinstance(x, np.ndarray):
        for index in np.ndindex(x.shape):
            yield label + (str(list(index)) if index else ""), x[index]
    elif typed:
        yield from ((f"{label}[{name!r}]", value) for name, value in x.items())
    elif isinstance(x, (dict, list, tuple)):
        for key, part in x.items() if isinstance(x, dict) else enumerate(x):
            yield from entries(part, False, f"{label}[{key!r}]")
    else:
        yield label, x


def _variables(result: Result) -> list[tuple[str, str]]:
    if result.x is None:
        return [("x", "None")]
    typed, count = bool(result.history.names), result.evaluations.dimension
    shown = islice(entries(result.x, typed), count if count <= MOST_VARIABLES else 10)
    errors = repeat(("", None)) if result.stderr is None else entries(result.stderr, typed)
    lines = [
        (label, _with_error(value, error))
        for (label, value), (_, error) in zip(shown, errors, strict=False)
    ]
    return lines + [("", f"and {count - len(lines):,} more")] * (count > len(lines))


def _failures(result: Result) -> list[str]:
    if result.evaluations.missing:
        return []
    counts = Counter(why.partition("\n")[0] for why in result.evaluations.failure if why)
    return [
        f"{count} of them: {why if len(why) <= 70 else why[:67] + '...'}"
        for why, count in counts.most_common(MOST_FAILURES)
    ]
