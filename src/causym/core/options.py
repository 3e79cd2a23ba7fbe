"""Checking options against a method's signature."""

import inspect
import math
import typing
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, Literal

from causym.core.errors import InputError, unknown_name


def check_options(method: Callable[..., Any], options: Mapping[str, Any]) -> None:
    """Refuse an option that `method` does not take, or a word outside an option's choices."""
    parameters = inspect.signature(method).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return
    for name, value in options.items():
        if name not in parameters:
            optional = (key for key, known in parameters.items() if known.default is not known.empty)
            raise unknown_name("option", name, optional)
        choices = word_choices(method, name)
        if choices and value not in choices:
            raise unknown_name(name, value, choices)


def check_count(option: str, value: int, lowest: int, highest: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not lowest <= value <= highest:
        limits = f"of at least {lowest}" if highest == math.inf else f"from {lowest} to {highest}"
        raise InputError(f"{option} must be a whole number {limits}, not {value!r}")


def check_number(
    option: str,
    value: object,
    lowest: float,
    highest: float = math.inf,
    *,
    above: bool = False,
    below: bool = False,
) -> float:
    """The value, if it is finite and within the limits. `above` and `below` rule out the limit itself."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        ruled_out = (above and number == lowest) or (below and number == highest)
        if math.isfinite(number) and lowest <= number <= highest and not ruled_out:
            return number
    limits = f"{'above' if above else 'of at least'} {lowest:g}"
    if highest < math.inf:
        limits += f" and {'below' if below else 'at most'} {highest:g}"
    raise InputError(f"{option} must be a finite number {limits}, not {value!r}")


def text_list(option: str, value: Any) -> tuple[str, ...]:
    """An option that is one text, several, or None."""
    several = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    texts = tuple(value) if several else (value,) * (value is not None)
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"{option} must be text or a list of texts, not {value!r}")
    return texts


def word_choices(method: Callable[..., Any], option: str) -> tuple[str, ...]:
    """The words that an option is annotated to take, if it is limited to some."""
    parameter = inspect.signature(method).parameters.get(option)
    if parameter is None or typing.get_origin(parameter.annotation) is not Literal:
        return ()
    return tuple(choice for choice in typing.get_args(parameter.annotation) if isinstance(choice, str))


def list_depth(method: Callable[..., Any], option: str) -> int:
    """How deeply one value of an option is nested: 1 for a list of words, and 2 for a list of pairs."""
    parameter = inspect.signature(method).parameters.get(option)
    return 0 if parameter is None else _depth(parameter.annotation)


def _depth(annotation: Any) -> int:
    kind, inner = typing.get_origin(annotation), typing.get_args(annotation)
    if not inspect.isclass(kind) or issubclass(kind, Mapping):
        return max(map(_depth, inner), default=0) if kind is typing.Union else 0
    return issubclass(kind, Iterable) + max(map(_depth, inner), default=0)
