"""The errors that causym raises on purpose."""

import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class CausymError(Exception):
    """An error whose message alone tells the user what went wrong."""


class InputError(CausymError, ValueError):
    """A table, formula, option or config cannot be used as given."""


class UnavailableError(CausymError):
    """A data set or back end is not on this machine; the message says how to get it."""

    def __init__(self, message: str, module: str | None = None) -> None:
        super().__init__(message)
        self.module = module


class ConvergenceError(CausymError):
    """An iteration stopped before reaching its tolerance."""


@contextmanager
def errors_at(place: object) -> Iterator[None]:
    """Start the message of any InputError with `place`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """The error for a mistyped name, offering the nearest valid one."""
    choices = {choice.lower(): choice for choice in valid}
    message = f"unknown {kind} {name!r}"
    if nearest := get_close_matches(str(name).lower(), choices, n=1, cutoff=0):
        shown = [each if each.isprintable() else repr(each) for each in sorted(choices.values())]
        listing = f" (valid: {', '.join(shown)})" if len(shown) <= 20 else ""
        message += f"; did you mean {choices[nearest[0]]!r}?{listing}"
    return InputError(message)


def how_it_ended(code: int) -> str:
    """A process's return code in words."""
    return f"was stopped ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
