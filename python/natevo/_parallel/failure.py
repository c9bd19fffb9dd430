"""An exception on its way from a worker to the caller."""

import contextlib
import pickle
import traceback
from typing import Any

import cloudpickle


class RemoteTraceback(Exception):
    """Where an exception was raised in another process. It is that exception's `__cause__`."""


class Failure:
    """Within one process it holds the exception itself, and across two a copy."""

    def __init__(self, error: BaseException) -> None:
        self.error = error

    def __reduce__(self) -> tuple[Any, ...]:
        error = self.error
        text = "".join(traceback.format_exception(error))
        data = _pickled(error)
        # Unpickling calls the class with `args`, which many a constructor does not expect.
        if data is None or str(pickle.loads(data)) != str(error):
            data = _pickled(_Parts(error))
        return _arrive, (data, text)


class _Parts:
    """Pickles as an exception that is put together without its constructor."""

    def __init__(self, error: BaseException) -> None:
        self.error = error

    def __reduce__(self) -> tuple[Any, ...]:
        args = tuple(map(_portable, self.error.args))
        attributes = {name: _portable(value) for name, value in vars(self.error).items()}
        return _assemble, (type(self.error), args, attributes)


def _pickled(value: object) -> bytes | None:
    try:
        data: bytes = cloudpickle.dumps(value)
        pickle.loads(data)
    except Exception:
        return None
    return data


def _portable(value: object) -> object:
    return repr(value) if _pickled(value) is None else value


def _assemble(
    kind: type[BaseException], args: tuple[Any, ...], attributes: dict[str, Any]
) -> BaseException:
    error = kind.__new__(kind)
    BaseException.__setattr__(error, "args", args)
    vars(error).update(attributes)
    return error


def _arrive(data: bytes | None, text: str) -> Failure:
    error = RuntimeError(f"a worker raised an exception that cannot be rebuilt here:\n{text}")
    if data is not None:
        # Its class may be in a module that only the worker has.
        with contextlib.suppress(Exception):
            error = pickle.loads(data)
    # Dask installs a way of pickling exceptions that loses the exit code.
    if isinstance(error, SystemExit):
        SystemExit.__init__(error, *error.args)
    # Not by assignment, which a frozen dataclass refuses.
    BaseException.__setattr__(error, "__cause__", RemoteTraceback(f"\n{text.rstrip()}"))
    return Failure(error)
