"""A hash of the code that a job runs. Snakemake by itself sees no change inside a library."""

import ast
import hashlib
from collections.abc import Collection, Iterable, Iterator
from importlib.machinery import PathFinder
from pathlib import Path


class CodeVersions:
    """Reads each module once, and imports none."""

    def __init__(self) -> None:
        self._modules: dict[str, tuple[str, list[str]] | None] = {}

    def of(self, modules: Iterable[str], unused: Collection[str] = ()) -> str:
        """The hash of `modules` and of all that they import from their own packages, but for `unused`."""
        waiting, digests = list(modules), {}
        while waiting:
            name = waiting.pop()
            if name not in self._modules:
                self._modules[name] = _read(name)
            if name not in digests and name not in unused and (module := self._modules[name]):
                digests[name], imports = module
                waiting += imports
        return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()[:16]


def _read(name: str) -> tuple[str, list[str]] | None:
    """A module's hash, and the names that it imports from its own top-level package."""
    spec, search = None, None
    for part in name.split("."):
        if search == [] or not (spec := PathFinder.find_spec(part, search)):
            return None
        search = list(spec.submodule_search_locations or ())
    if not spec or not spec.origin or not spec.origin.endswith(".py"):
        return None
    source = Path(spec.origin).read_bytes()
    parent = name.rpartition(".")[0]
    try:
        imports = [parent, *_imports(ast.parse(source), name if search else parent)]
    except SyntaxError:  # the job that imports it reports this
        imports = []
    own = [other for other in imports if other.partition(".")[0] == name.partition(".")[0]]
    return hashlib.sha256(source).hexdigest(), own


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import):
            yield from (alias.name for alias in child.names)
        elif isinstance(child, ast.ImportFrom):
            base = package.rsplit(".", child.level - 1)[:1] if child.level else []
            module = ".".join(filter(None, [*base, child.module]))
            yield module
            yield from (f"{module}.{alias.name}" for alias in child.names)
        elif isinstance(child, ast.If) and getattr(child.test, "id", "") == "TYPE_CHECKING":
            continue
        elif not isinstance(child, ast.expr):
            yield from _imports(child, package)
