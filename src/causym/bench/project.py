"""A working copy of the workflow, from the installed package."""

from pathlib import Path

from causym.core.errors import InputError
from causym.core.files import atomic_path

# The wheel holds these under causym/project/: see pyproject.toml.
PARTS = ("Snakefile", "config", "docs", "envs", "profiles", "workflow", "results/README.md")


def write_project(folder: Path) -> None:
    """A file that is there already must be the same, so an interrupted copy can be finished."""
    wanted = {folder / name: content for name, content in _files().items()}
    try:
        if differing := [path for path in wanted if path.exists() and path.read_bytes() != wanted[path]]:
            raise InputError(
                f"{differing[0]} exists and differs, so nothing was written; choose a new folder"
            )
        for path in (path for path in wanted if not path.exists()):
            with atomic_path(path) as scratch:
                scratch.write_bytes(wanted[path])  # not a copy, which would keep a read-only install's modes
    except OSError as error:
        raise InputError(f"cannot write the workflow to {folder}: {error.strerror}") from None


def _files() -> dict[Path, bytes]:
    package = Path(__file__).parents[1]
    # An editable install runs from the checkout's src/causym.
    root = package / "project" if (package / "project").is_dir() else package.parents[1]
    paths = (path for part in PARTS for path in [root / part, *sorted((root / part).glob("**/*"))])
    return {
        path.relative_to(root): path.read_bytes()
        for path in paths
        if path.is_file() and "__pycache__" not in path.parts
    }
