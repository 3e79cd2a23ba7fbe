"""The methods of a config: each a discovery method, a regressor, both, or a synthesiser."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, cycle
from typing import Any

from causym.core import registry
from causym.core.errors import InputError, UnavailableError, unknown_name

# These two read the truth, so they exist only in benchmarks.
TRUE_GRAPH = "true_graph"
TRUE_SAMPLE = "true_sample"
_REFERENCES = {
    ("discovery", TRUE_GRAPH): "the true graph",
    ("synthesiser", TRUE_SAMPLE): "another sample of the true distribution",
}
# Paul Tol's muted and vibrant schemes, which colour-blind readers can tell apart.
_PALETTE = (
    *("#332288", "#44aa99", "#aa4499", "#999933", "#cc6677", "#117733"),
    *("#ee3377", "#88ccee", "#882255", "#ddcc77", "#ee7733", "#33bbee"),
)


@dataclass(frozen=True)
class Step:
    name: str
    options: Mapping[str, Any]


@dataclass(frozen=True)
class Method:
    id: str
    label: str
    colour: str
    steps: Mapping[registry.Role, Step]
    fallback: str
    threads: int
    time_limit: float

    @property
    def engine(self) -> str:
        """The code behind its results."""
        return " + ".join(
            _REFERENCES.get((role, step.name)) or registry.find(role, step.name).engine
            for role, step in self.steps.items()
        )

    @property
    def modules(self) -> list[str]:
        steps = ((role, step.name) for role, step in self.steps.items())
        return [registry.find(*step).module for step in steps if not is_reference(*step)]

    @property
    def makes_table(self) -> bool:
        return set(self.steps) != {"discovery"}

    def uses(self, name: str) -> bool:
        return any(step.name == name for step in self.steps.values())


def is_reference(role: str, name: str) -> bool:
    return (role, name) in _REFERENCES


def colours(methods: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
    """Each method's own colour, or else the next one that no method has."""
    taken = {settings.get("colour", "").lower() for settings in methods.values()}
    spare = chain((colour for colour in _PALETTE if colour not in taken), cycle(_PALETTE))
    return {name: settings.get("colour") or next(spare) for name, settings in methods.items()}


def read_method(name: str, settings: Mapping[str, Any], colour: str, time_limit: float) -> Method:
    steps = {}
    for role in registry.ROLES:
        if role in settings:
            steps[role] = _read_step(role, settings[role], settings.get(f"{role}_options", {}))
        elif f"{role}_options" in settings:
            raise InputError(f"it has {role}_options but no {role}")
    if not steps or ("synthesiser" in steps and len(steps) > 1):
        raise InputError("a method is a discovery, a regressor, both of these, or a synthesiser alone")
    return Method(
        id=name,
        label=settings.get("label", name),
        colour=colour,
        steps=steps,
        fallback=settings["fallback"],
        threads=settings["threads"],
        time_limit=settings.get("time_limit", time_limit),
    )


def _read_step(role: registry.Role, name: str, options: Mapping[str, Any]) -> Step:
    if is_reference(role, name):
        if options:
            raise InputError(f"{name} takes no options")
        return Step(name, {})
    if ":" not in name and name not in registry.METHODS[role]:
        references = (reference for its_role, reference in _REFERENCES if its_role == role)
        raise unknown_name(role, name, [*registry.METHODS[role], *references])
    entry = registry.find(role, name)
    if not options:  # importing every method would add seconds to each start
        return Step(name, {})
    try:
        method = entry.load()
    except UnavailableError:  # its cells will say so
        return Step(name, options)
    options = {
        key: ("no", "yes")[value] if isinstance(value, bool) and registry.word_choices(method, key) else value
        for key, value in options.items()  # YAML reads the word no as false
    }
    registry.check_options(method, options)
    return Step(name, options)
