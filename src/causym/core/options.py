"""Checking options against a method's signature."""

import inspect
import math
import typing
from collections.abc import Callable, Mapping
from numbers import Integral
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


def word_choices(method: Callable[..., Any], option: str) -> tuple[str, ...]:
    """The words that an option is annotated to take, if it is limited to some."""
    parameter = inspect.signature(method).parameters.get(option)
    if parameter is None or typing.get_origin(parameter.annotation) is not Literal:
        return ()
    return tuple(choice for choice in typing.get_args(parameter.annotation) if isinstance(choice, str))


def takes_list(method: Callable[..., Any], option: str) -> bool:
    parameter = inspect.signature(method).parameters.get(option)
    return parameter is not None and isinstance(parameter.default, tuple | list)
