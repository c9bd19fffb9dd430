"""Objectives that are compiled functions: from ctypes, Numba or a scipy.LowLevelCallable."""

import ctypes
import re
import sys
from contextlib import ExitStack
from typing import Any, NoReturn

from . import _core

SIGNATURES = (
    "double (int n, double *x) or double (int n, double *x, void *data); for residuals, "
    "int (int n, double *x, int room, double *residuals), with or without void *data"
)
# The bytes of each C type that `n` may have, by the names that C, ctypes and Cython give it.
_SIZES = {
    **dict.fromkeys(["int", "uint", "unsignedint", "int32_t"], 4),
    **dict.fromkeys(["long", "ulong", "unsignedlong"], ctypes.sizeof(ctypes.c_long)),
    **dict.fromkeys(["longlong", "ulonglong", "int64_t"], 8),
    **dict.fromkeys(
        ["size_t", "ssize_t", "Py_ssize_t", "intptr_t", "npy_intp"], ctypes.sizeof(ctypes.c_size_t)
    ),
}


def _type_name(kind: Any) -> str:
    if kind is None:
        return "void"
    if kind is ctypes.c_int:  # which is named c_long on Windows
        return "int"
    if kind is ctypes.c_void_p:
        return "void *"
    if issubclass(kind, ctypes._Pointer):
        return f"{_type_name(kind._type_)} *"
    if getattr(kind, "_dtype_", None) == "float64":  # numpy.ctypeslib.ndpointer
        return "double *"
    return str(kind.__name__).removeprefix("c_")


def _describe(function: Any) -> tuple[str, int]:
    """The signature and the address of a ctypes function."""
    if function.argtypes is None:
        raise TypeError(
            f"fun has no argtypes, but its signature must be known to be {SIGNATURES}. Set "
            "fun.restype = c_double and fun.argtypes = [c_int, POINTER(c_double)]"
        )
    signature = f"{_type_name(function.restype)} ({', '.join(map(_type_name, function.argtypes))})"
    return signature, ctypes.cast(function, ctypes.c_void_p).value or 0


def _needs_gil(function: Any) -> bool:
    """ctypes and cffi say so. A bare capsule, as from Cython, does not, and SciPy holds the GIL."""
    if isinstance(function, ctypes._CFuncPtr):  # type: ignore[attr-defined]
        return bool(function._flags_ & ctypes._FUNCFLAG_PYTHONAPI)  # type: ignore[attr-defined]
    return type(function).__name__ == "PyCapsule"


class Native(_core.NativeObjective):
    """A C function whose signature has been checked."""

    def __init__(
        self, source: object, signature: str | None, address: int, data: int, needs_gil: bool
    ) -> None:
        bare = re.sub(r"\bconst\b|\s", "", signature or "")
        of_residuals = re.fullmatch(r"(\w+)\(\1,double\*,\1,double\*(,void\*)?\)", bare)
        found = of_residuals or re.fullmatch(r"double\((\w+),double\*(,void\*)?\)", bare)
        if not found or found[1] not in _SIZES:
            raise TypeError(f"fun has the signature {signature}, but it must have {SIGNATURES}")
        if not address:
            raise ValueError("fun is a null pointer, but it must point to a function")
        if data and not found[2]:
            raise TypeError(f"fun has user_data, but its signature {signature} has no void *data")
        super().__init__(
            address,
            _SIZES[found[1]] == 8,
            data if found[2] else None,
            needs_gil,
            bool(of_residuals),
        )
        self._source = source  # which owns the code

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a native objective is an address in this process, and a number as workers runs it "
            "on threads"
        )

    def watch(self, stack: ExitStack) -> None:
        """Turns an exception inside the function into one that ends the run.

        ctypes, cffi, Numba and Cython's `noexcept` only print it, and return a number that would
        pass for a value.
        """
        previous, active = sys.unraisablehook, True

        def hook(report: Any) -> None:
            from_callback = re.search("(ctypes|cffi) callback", report.err_msg or "")
            # Numba and Cython give the function's name, where Python would give an object.
            from_compiled = isinstance(report.object, str)
            if active and report.exc_value is not None and (from_callback or from_compiled):
                self.fail(report.exc_value)
            else:
                previous(report)

        def restore() -> None:
            nonlocal active
            active = False
            if sys.unraisablehook is hook:
                sys.unraisablehook = previous

        sys.unraisablehook = hook
        stack.callback(restore)


def as_native(fun: Any) -> Native | None:
    """None for an ordinary function."""
    if isinstance(fun, tuple) and hasattr(fun, "user_data"):  # a LowLevelCallable
        signature, address, data = _core.open_capsule(tuple.__getitem__(fun, 0))
        function = fun.function  # type: ignore[attr-defined]
        if getattr(function, "argtypes", None):
            signature, _ = _describe(function)
        return Native(fun, signature, address, data, _needs_gil(function))
    pointer = fun.ctypes if type(fun).__name__ == "CFunc" else fun  # Numba's
    if not isinstance(pointer, ctypes._CFuncPtr):  # type: ignore[attr-defined]
        return None
    return Native(fun, *_describe(pointer), 0, _needs_gil(pointer))
