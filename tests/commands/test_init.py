import re
import tomllib

import pytest

from causym.bench.project import PARTS
from causym.cli import main


def test_the_wheel_holds_what_init_writes(root):
    build = tomllib.loads((root / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    assert build["targets"]["wheel"]["force-include"] == {part: f"causym/project/{part}" for part in PARTS}


def test_the_citation_has_the_version_of_the_package(root):
    version = tomllib.loads((root / "pyproject.toml").read_text())["project"]["version"]
    assert f"\nversion: {version}\n" in (root / "CITATION.cff").read_text()


def test_the_links_of_the_manual_lead_somewhere_in_the_new_folder(tmp_path):
    main(["init", str(tmp_path)])
    pages = list(tmp_path.glob("**/*.md"))
    assert len(pages) > 10
    for page in pages:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
                anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
                assert anchor in anchors, (page.name, target, anchor)


def test_a_changed_file_is_kept_and_stops_the_whole_copy(tmp_path):
    main(["init", str(tmp_path)])
    (tmp_path / "Snakefile").unlink()
    main(["init", str(tmp_path)])
    assert (tmp_path / "Snakefile").exists()

    (tmp_path / "Snakefile").unlink()
    (tmp_path / "config/config.yaml").write_text("mine")
    with pytest.raises(SystemExit, match=r"config\.yaml exists and differs"):
        main(["init", str(tmp_path)])
    assert (tmp_path / "config/config.yaml").read_text() == "mine"
    assert not (tmp_path / "Snakefile").exists()


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(SystemExit, match="cannot write the workflow"):
        main(["init", str(tmp_path / "taken")])
