"""The methods of a config: each a discovery method, a way to fit equations, both, or a synthesiser."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, cycle, islice, product
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from causym.core import registry
from causym.core.errors import InputError, unknown_name
from causym.core.options import check_options, list_depth, word_choices
from causym.core.seeds import derive_seed

MAX_GRID = 1000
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
    conda: str = ""


@dataclass(frozen=True)
class Method:
    id: str
    label: str
    colour: str
    steps: Mapping[registry.Role, Step]
    fallback: str
    threads: int
    memory_mb: int
    time_limit: float
    group: str
    published_as: str
    tasks: tuple[str, ...]
    protocols: tuple[str, ...]

    @property
    def entries(self) -> dict[registry.Role, registry.Entry]:
        steps = self.steps.items()
        return {
            role: registry.find(role, step.name) for role, step in steps if not is_reference(role, step.name)
        }

    @property
    def engine(self) -> str:
        """The code behind its results, with any options."""

        def described(role: registry.Role, step: Step) -> str:
            engine = _REFERENCES.get((role, step.name)) or self.entries[role].engine
            options = ", ".join(f"{key}={value}" for key, value in step.options.items())
            return f"{engine} with {options}" if options else engine

        return " + ".join(described(role, step) for role, step in self.steps.items())

    @property
    def sources(self) -> list[str]:
        """The modules and files that it runs, with those that no import statement leads to."""
        entries = list(self.entries.values())
        if self.uses("scm"):
            options = self.steps["model"].options
            entries.append(registry.find("discovery", options.get("discovery", "equations")))
            entries.append(registry.find("regressor", options.get("regressor", "symbolic")))
            if options.get("rough_laws"):
                entries.append(registry.find("regressor", "dasr"))
        parties = ["causym.encrypted.party"] * self.uses("dasr_he")
        return [*(source for entry in entries for source in entry.sources), *parties]

    @property
    def environments(self) -> list[Path]:
        return [
            Path(path)
            for role, entry in self.entries.items()
            if (path := self.steps[role].conda or entry.conda)
        ]

    @property
    def fits_equations(self) -> bool:
        return "regressor" in self.steps or self.uses("scm")

    @property
    def makes_table(self) -> bool:
        return set(self.steps) != {"discovery"}

    def takes_part(self, task: str, protocol: str) -> bool:
        return task in (self.tasks or [task]) and protocol in (self.protocols or [protocol])

    def uses(self, name: str) -> bool:
        return any(step.name == name for step in self.steps.values())


class _Choice(NamedTuple):
    """One point of a step's grid, and the words that tell it from the others."""

    step: Step
    words: tuple[str, ...]


def is_reference(role: str, name: str) -> bool:
    return (role, name) in _REFERENCES


def spare_colours(methods: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    taken = {settings.get("colour", "").lower() for settings in methods.values()}
    return chain((colour for colour in _PALETTE if colour not in taken), cycle(_PALETTE))


def read_methods(name: str, config: Mapping[str, Any], colours: Iterator[str]) -> list[Method]:
    """The method `name`, or every point of its grid if it has lists in place of names or options."""
    settings = config["methods"][name]
    for role in registry.ROLES:
        if f"{role}_options" in settings and role not in settings:
            raise InputError(f"it has {role}_options but no {role}")
    roles = [role for role in registry.ROLES if role in settings]
    if not roles or ("synthesiser" in roles and len(roles) > 1) or {"regressor", "model"} <= set(roles):
        raise InputError(
            "a method is a discovery, a regressor or a model, one of each, or a synthesiser alone"
        )

    choices = [_limited(_choices(role, settings, config["paper_engines"])) for role in roles]
    methods = []
    for index, point in zip(count(), _limited(product(*choices))):
        words = [word for choice in point for word in choice.words]
        label = settings.get("label", name)
        methods.append(
            Method(
                id="-".join([name, *map(_in_path, words)]),
                label=f"{label} ({', '.join(words)})" if words else label,
                colour=settings["colour"] if "colour" in settings and not index else next(colours),
                steps={role: choice.step for role, choice in zip(roles, point, strict=True)},
                fallback=settings["fallback"],
                threads=int(settings["threads"]),
                memory_mb=int(settings.get("memory_mb", config["memory_mb"])),
                time_limit=settings.get("time_limit", config["time_limit"]),
                group=settings["group"],
                published_as=settings.get("published_as", label),
                tasks=tuple(settings.get("tasks", ())),
                protocols=tuple(settings.get("protocols", ())),
            )
        )
    if "conda" in settings and not any(step.conda for method in methods for step in method.steps.values()):
        raise InputError("conda applies to no step: causym's own methods run in causym's environment")
    return methods


def _choices(role: registry.Role, settings: Mapping[str, Any], paper_engines: bool) -> Iterator[_Choice]:
    several = isinstance(settings[role], list)
    options = settings.get(f"{role}_options", {})
    for name in settings[role] if several else [settings[role]]:
        words = (name,) * several
        if is_reference(role, name):
            if options:
                raise InputError(f"{name} takes no options")
            yield _Choice(Step(name, {}), words)
            continue
        if ":" not in name and name not in registry.METHODS[role]:
            references = (reference for its_role, reference in _REFERENCES if its_role == role)
            raise unknown_name(role, name, [*registry.METHODS[role], *references])
        name = (paper_engines and registry.find(role, name).paper_engine) or name
        entry = registry.find(role, name)
        conda = "" if entry.is_native or role == "model" else settings.get("conda", "")
        for point, more in _option_grid(entry, options):
            yield _Choice(Step(name, point, conda), words + more)


def _option_grid(
    entry: registry.Entry, options: Mapping[str, Any]
) -> Iterator[tuple[dict[str, Any], tuple[str, ...]]]:
    try:  # only when there are options: importing every method would add seconds to each start
        method = resolve_name(entry.path) if options and entry.is_native else None
    except ModuleNotFoundError:  # its cells will say so
        method = None

    def is_axis(key: str, value: Any) -> bool:
        depth = 0
        while isinstance(value, list) and value:
            depth, value = depth + 1, value[0]
        return depth > (list_depth(method, key) if method else 0)

    axes = {key: value for key, value in options.items() if is_axis(key, value)}
    for values in product(*axes.values()):
        point = {**options, **dict(zip(axes, values, strict=True))}
        if method:
            for key, value in point.items():
                if isinstance(value, bool) and word_choices(method, key):
                    point[key] = "yes" if value else "no"  # YAML reads these words as booleans
            check_options(method, point)
        yield point, tuple(f"{key}={point[key]}" for key in axes if len(axes[key]) > 1)


def _limited(points: Iterator[Any]) -> Sequence[Any]:
    if len(listed := list(islice(points, MAX_GRID + 1))) > MAX_GRID:
        raise InputError(f"its lists make a grid of more than {MAX_GRID:,} methods")
    return listed


def _in_path(word: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_.=-]{1,40}", word):
        return word.replace("=", "_")
    return f"{re.sub('[^A-Za-z0-9]+', '_', word)[:24].strip('_')}_{derive_seed(word):08x}"
