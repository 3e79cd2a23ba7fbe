"""A hash of the code that a job runs. Snakemake by itself sees no change inside a library."""

import ast
import hashlib
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

SOURCE_SUFFIXES = (".py", ".R", ".r")


class CodeVersions:
    """Reads each module once, and imports none."""

    def __init__(self) -> None:
        self._modules: dict[tuple[str, str], tuple[str, list[str]] | None] = {}

    def of(self, sources: Iterable[str], unused: Collection[str] = ()) -> str:
        """The hash of modules and files, and of all that they import, but for `unused`.

        Imports are followed within a module's own package, and among a file's neighbours.
        """
        digests, waiting = {}, []
        for source in sources:
            path = Path(source)
            if path.suffix in SOURCE_SUFFIXES:
                digests[path.name] = hashlib.sha256(path.read_bytes()).hexdigest()
                waiting.append((path.stem, str(path.absolute().parent)))
            else:
                waiting.append((source, ""))
        while waiting:
            name, folder = key = waiting.pop()
            if key not in self._modules:
                self._modules[key] = _read(name, folder)
            if name not in digests and name not in unused and (module := self._modules[key]):
                digests[name], imports = module
                waiting += [(other, folder) for other in imports]
        return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()[:16]


def _read(name: str, folder: str) -> tuple[str, list[str]] | None:
    """A module's hash, and the imports to follow. With a `folder`, it is looked for there alone."""
    spec, search = None, [folder] if folder else [str(Path.cwd()), *sys.path]
    for part in name.split("."):
        if not search or not (spec := PathFinder.find_spec(part, search)):
            return None
        # A folder with no __init__.py is a package too.
        search = [str(Path(place, part)) for place in search if Path(place, part).is_dir()]
    if not spec or not spec.origin or not spec.origin.endswith(".py"):
        return None
    source = Path(spec.origin).read_bytes()
    package, parent = name.partition(".")[0], name.rpartition(".")[0]
    imports = [parent] if parent else []
    # Reading all of an installed package such as scikit-learn would take seconds.
    if package == "causym" or "site-packages" not in Path(spec.origin).parts:
        with suppress(SyntaxError):  # the job that imports it reports this
            imports += _imports(ast.parse(source), name if search else parent)
    followed = [other for other in imports if folder or other.partition(".")[0] == package]
    return hashlib.sha256(source).hexdigest(), followed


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
