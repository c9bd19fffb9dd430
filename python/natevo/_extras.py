"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs(package: str, feature: str) -> Iterator[None]:
    """Around the imports of `package`: says what to install if it is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != package:
            raise
        raise ModuleNotFoundError(
            f"{feature} needs {package}: pip install {package}", name=package
        ) from None
