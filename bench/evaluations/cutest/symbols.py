"""Numbers that record the arithmetic done on them, as straight-line C."""

from collections.abc import Callable
from typing import Any

import numpy as np

OPERATORS = {
    "add": "{}+{}",
    "sub": "{}-{}",
    "mul": "{}*{}",
    "truediv": "{}/{}",
    "pow": "pow({},{})",
}
SAME_IN_C = ["sin", "cos", "tan", "exp", "log", "log10", "sqrt", "sinh", "cosh", "tanh"]
FUNCTIONS = {name: name for name in SAME_IN_C} | {
    "arctan": "atan",
    "arcsin": "asin",
    "arccos": "acos",
    "__abs__": "fabs",
}


class Symbol:
    """`root` is set if it is the square of another."""

    def __init__(self, tape: list[str], text: str, root: Symbol | None = None) -> None:
        self.tape, self.name, self.root = tape, f"v{len(tape)}", root
        tape.append(f"double {self.name} = {text};")

    def __bool__(self) -> bool:
        raise TypeError("the problem branches on its variables")

    def __neg__(self) -> Symbol:
        return Symbol(self.tape, f"-{self.name}")

    def __pos__(self) -> Symbol:
        return self

    def item(self) -> Symbol:
        return self


def scalar(value: Any) -> Any:
    return value.flat[0] if isinstance(value, np.ndarray) else value


def text(value: Any) -> str:
    return value.name if isinstance(value, Symbol) else f"({float(value)!r})"


def _operator(form: str, swapped: bool) -> Callable[[Symbol, Any], Any]:
    def apply(self: Symbol, other: Any) -> Any:
        other = scalar(other)
        if not isinstance(other, Symbol) and other == 0 and form in ("{}*{}", "{}+{}"):
            return 0.0 if "*" in form else self
        a, b = (other, self) if swapped else (self, other)
        square = (form == "{}*{}" and a is b) or ("pow" in form and not swapped and b == 2)
        return Symbol(self.tape, form.format(text(a), text(b)), self if square else None)

    return apply


for word, form in OPERATORS.items():
    setattr(Symbol, f"__{word}__", _operator(form, swapped=False))
    setattr(Symbol, f"__r{word}__", _operator(form, swapped=True))
for word, name in FUNCTIONS.items():
    setattr(Symbol, word, lambda self, name=name: Symbol(self.tape, f"{name}({self.name})"))
