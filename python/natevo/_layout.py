"""Parameters as they are: an array of any shape, or dicts, lists and tuples of arrays."""

import math
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._convert import MOST_VARIABLES, Floats, array, check_size, plain, reject
from ._variables import Decoder, Variable

BOUNDS = "a (low, high) pair, whose ends may be laid out as x0 is, or a pair for each part of x0"


class _Leaf(NamedTuple):
    span: slice
    shape: tuple[int, ...]
    is_number: bool


class _Branch(NamedTuple):
    span: slice
    kind: type
    parts: dict[Any, _Leaf | _Branch]


_Node = _Leaf | _Branch


def _numbers(name: str, given: Any) -> Floats:
    check_size(name, given)
    return array(name, plain(given))


def _typed_shape(given: Any) -> tuple[int, ...] | None:
    """The shape of a number or of even rows of numbers; None if arrays or dicts are among them."""
    if not isinstance(given, (list, tuple)):
        shape = getattr(given, "shape", ())
        return None if isinstance(given, Mapping) or shape else ()
    shapes = {() if type(item) is float else _typed_shape(item) for item in given} or {()}
    shape = shapes.pop()
    return None if shapes or shape is None else (len(given), *shape)


def _is_branch(given: Any) -> bool:
    if isinstance(given, (list, tuple)):
        return _typed_shape(given) is None
    return isinstance(given, Mapping)


def _is_variable(given: Any) -> bool:
    """A tuple of two numbers is most likely meant as a range, so it gets the error for those."""
    return isinstance(given, Variable) or (type(given) is tuple and _typed_shape(given) == (2,))


def has_layout(x0: Any) -> bool:
    """False for a flat sequence of numbers, and for a dict of typed variables."""
    if isinstance(x0, Mapping):
        return bool(x0) and not any(_is_variable(part) for part in x0.values())
    if isinstance(x0, (list, tuple)):
        return (shape := _typed_shape(x0)) is None or len(shape) > 1
    return len(getattr(x0, "shape", ())) > 1 or (hasattr(x0, "__array__") and np.ndim(x0) > 1)


def _read(name: str, given: Any, first: int, found: list[Floats]) -> _Node:
    if not _is_branch(given):
        found.append(numbers := _numbers(name, given))
        if (end := first + numbers.size) > MOST_VARIABLES:
            reject("the length of x0", end, f"at most {MOST_VARIABLES}")
        return _Leaf(slice(first, end), numbers.shape, np.isscalar(given))
    parts, end = {}, first
    for key, part in given.items() if isinstance(given, Mapping) else enumerate(given):
        parts[key] = _read(f"{name}[{key!r}]", part, end, found)
        end = parts[key].span.stop
    kinds = (OrderedDict, Mapping, list, tuple)
    kind: type = next(kind for kind in kinds if isinstance(given, kind))
    kind = dict if kind is Mapping else type(given) if hasattr(given, "_fields") else kind
    return _Branch(slice(first, end), kind, parts)


def _build(node: _Node, rows: NDArray[Any], lead: tuple[int, ...]) -> Any:
    if isinstance(node, _Leaf):
        span, shape, is_number = node
        if lead:
            return rows[:, span].reshape(lead + shape)
        if is_number:
            return rows.item(span.start)
        return rows[span] if len(shape) == 1 else rows[span].reshape(shape)
    _, kind, parts = node
    if kind is dict or kind is OrderedDict:
        built = {key: _build(part, rows, lead) for key, part in parts.items()}
        return built if kind is dict else kind(built)
    items = [_build(part, rows, lead) for part in parts.values()]
    return items if kind is list else tuple(items) if kind is tuple else kind(*items)


def _leaves(node: _Node) -> Iterator[_Leaf]:
    if isinstance(node, _Leaf):
        yield node
    else:
        for part in node.parts.values():
            yield from _leaves(part)


def _paired(node: _Branch, name: str, given: Any) -> list[tuple[_Node, str, Any]]:
    """Each part of `node`, with the name and the part of `given` that go with it."""
    if issubclass(node.kind, dict):
        if not isinstance(given, Mapping) or set(given) != set(node.parts):
            reject(name, given, f"a dict with the keys {', '.join(map(repr, node.parts))}")
    elif not isinstance(given, (list, tuple)) or len(given) != len(node.parts):
        reject(name, given, f"a list or tuple of {len(node.parts)}, as in x0")
    return [(part, f"{name}[{key!r}]", given[key]) for key, part in node.parts.items()]


def _flatten(node: _Node, name: str, given: Any, *, once: bool, none: Any = None) -> Floats:
    """With `once`, a number stands for all that lies below its place, and None for `none`."""
    size = node.span.stop - node.span.start
    given = none if given is None else given
    if isinstance(node, _Branch) and (not once or isinstance(given, (Mapping, list, tuple))):
        parts = [_flatten(*part, once=once, none=none) for part in _paired(node, name, given)]
        return np.concatenate([np.empty(0), *parts])
    numbers = _numbers(name, given)
    shape = node.shape if isinstance(node, _Leaf) else (size,)
    if numbers.shape == shape or (once and numbers.shape == (size,)):
        return numbers.ravel()
    try:
        if once:
            return np.broadcast_to(numbers, shape).ravel()
    except ValueError:
        pass
    raise ValueError(f"{name} has shape {numbers.shape}, but there x0 has shape {shape}")


def _box(node: _Node, name: str, given: Any, start: Floats) -> Floats:
    """Two pairs and (lows, highs) can look alike, so it tries each reading."""

    def as_ends() -> Floats:
        ends: Any = (None, None) if given is None else given
        ends = (ends.lb.squeeze(), ends.ub.squeeze()) if hasattr(ends, "lb") else ends
        if isinstance(ends, Mapping) or not hasattr(ends, "__len__") or len(ends) != 2:
            reject(name, given, BOUNDS)
        lows = _flatten(node, f"{name}[0]", ends[0], once=True, none=-math.inf)
        highs = _flatten(node, f"{name}[1]", ends[1], once=True, none=math.inf)
        return np.column_stack([lows, highs])

    def by_part() -> Floats:
        if isinstance(node, _Branch):
            boxes = [_box(*part, start) for part in _paired(node, name, given)]
            return np.vstack([np.empty((0, 2)), *boxes])
        table = _numbers(name, given)
        if table.shape not in ((*node.shape, 2), (math.prod(node.shape), 2)):
            reject(name, given, BOUNDS)
        return table.reshape(-1, 2)

    boxes, errors = [], []
    for reading in (by_part, as_ends) if isinstance(given, Mapping) else (as_ends, by_part):
        try:
            boxes.append(reading())
        except (TypeError, ValueError) as error:
            errors.append(error)
    if not boxes:
        raise errors[0]
    here = start[node.span]
    fitting = [box for box in boxes if np.all((box[:, 0] <= here) & (here <= box[:, 1]))]
    if len(fitting) == 2 and not np.array_equal(fitting[0], fitting[1]):
        raise ValueError(
            f"{name} can be read as (lows, highs) or as a pair for each part; give (lows, highs) "
            "with each end in the full shape of x0"
        )
    return (fitting or boxes)[0]


class Layout(Decoder):
    """Turns a row of numbers into the structure of `x0`, whose arrays are views of that row."""

    def __init__(self, root: _Node) -> None:
        super().__init__({})
        self._root = root

    @classmethod
    def read(cls, x0: Any) -> tuple[Floats, Layout]:
        """The row of `x0`, and its layout."""
        found: list[Floats] = []
        layout = cls(_read("x0", x0, 0, found))
        return np.concatenate([np.empty(0), *found], axis=None), layout

    @property
    def size(self) -> int:
        return int(self._root.span.stop)

    def __call__(self, row: NDArray[Any]) -> Any:
        return _build(self._root, row, ())

    def many(self, rows: NDArray[Any]) -> Any:
        """One structure, in which each array has a leading axis."""
        return _build(self._root, rows, (len(rows),))

    def spreads(self, row: NDArray[Any]) -> Any:
        return self(row)

    def encode(self, name: str, point: Any) -> Floats:
        return _flatten(self._root, name, point, once=False)

    def sigma0(self, given: Any) -> Floats:
        """From one number, one for each part, or one for each number."""
        return _flatten(self._root, "sigma0", given, once=True)

    def bounds(self, given: Any, start: Floats) -> Floats:
        return _box(self._root, "bounds", given, start)

    def scale_of_zeros(self, start: Floats, options: dict[str, Any]) -> dict[str, Floats]:
        """The `sigma0` to add, if any: an array of zeros, such as a bias, says nothing of its own
        scale, so it takes the typical one of the rest unless bounds give it one."""
        zeros = np.zeros(len(start), dtype=bool)
        for leaf in _leaves(self._root):
            zeros[leaf.span] = not leaf.is_number and not start[leaf.span].any()
        if "bounds" in options:
            zeros &= np.isinf(options["bounds"]).any(axis=1)
        if not zeros.any() or not start.any():
            return {}
        needed = {name: options[name] for name in ("bounds", "float32") if name in options}
        sigma0 = _core.Optimizer(start, needed | {"method": "snes"})._std()
        telling = sigma0[(start != 0) & (sigma0 > 0)]
        # Among random draws, the zeros have that scale already.
        if not telling.size or (sigma0[zeros] == np.median(telling)).all():
            return {}
        # A pinned variable has no spread, and any will do for it.
        return {"sigma0": np.where(zeros | (sigma0 == 0), np.median(telling), sigma0)}
