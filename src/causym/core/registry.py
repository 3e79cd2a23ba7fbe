"""Methods by name. Each is imported only when it is used."""

import inspect
import pkgutil
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Literal

from causym.core.errors import InputError, UnavailableError, unknown_name

Role = Literal["discovery", "regressor", "synthesiser"]
ROLES: tuple[Role, ...] = typing.get_args(Role)


@dataclass(frozen=True)
class Entry:
    """Where a method lives, and how results credit the code behind it."""

    path: str
    engine: str

    @property
    def module(self) -> str:
        return self.path.partition(":")[0]

    def load(self) -> Callable[..., Any]:
        try:
            return pkgutil.resolve_name(self.path)
        except ModuleNotFoundError as error:
            raise UnavailableError(f"{self.path} needs {error.name!r}, which is not installed") from error
        except AttributeError as error:
            raise InputError(f"cannot load {self.path}: {error}") from error


METHODS: Mapping[Role, Mapping[str, Entry]] = MappingProxyType(
    {
        "discovery": {
            "miic": Entry("causym.discovery.miic:miic", "causym MIIC (not the R package)"),
            "pc": Entry("causym.discovery.pc:pc", "causal-learn PC"),
            "direct_lingam": Entry("causym.discovery.lingam:direct_lingam", "lingam DirectLiNGAM"),
            "ica_lingam": Entry("causym.discovery.lingam:ica_lingam", "lingam ICA-LiNGAM"),
        },
        "regressor": {
            "symbolic": Entry(
                "causym.regression.symbolic:SymbolicRegressor", "causym symbolic search (not PySR)"
            ),
            "symbolic_table_s3": Entry(
                "causym.regression.symbolic:table_s3",
                "causym symbolic search with the limits of Table S3 (not PySR)",
            ),
            "glm": Entry("causym.regression.glm:InteractionGLM", "causym GLM with interactions"),
        },
        "synthesiser": {
            "uniform": Entry("causym.synthesis.marginals:uniform", "causym uniform marginals"),
        },
    }
)


def find(role: Role, name: str) -> Entry:
    """The registered method `name`, or the callable that it gives as `package.module:name`."""
    if name in METHODS[role]:
        return METHODS[role][name]
    module, _, attribute = name.partition(":")
    if all(part.isidentifier() for part in (*module.split("."), attribute)):
        return Entry(name, name)
    raise unknown_name(f"{role} method", name, METHODS[role])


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


def word_choices(method: Callable[..., Any], option: str) -> tuple[str, ...]:
    """The words that an option is annotated to take, if it is limited to some."""
    parameter = inspect.signature(method).parameters.get(option)
    if parameter is None or typing.get_origin(parameter.annotation) is not Literal:
        return ()
    return tuple(choice for choice in typing.get_args(parameter.annotation) if isinstance(choice, str))


def call(
    role: Role, name: str, *arguments: Any, options: Mapping[str, Any], seed: int, threads: int = 1
) -> Any:
    """Call a method with its options, and with the seed and the threads if it takes them."""
    method = find(role, name).load()
    check_options(method, options)
    parameters = inspect.signature(method).parameters
    offered = {"seed": seed, "random_state": seed, "threads": threads}
    return method(*arguments, **{**{key: offered[key] for key in offered if key in parameters}, **options})
