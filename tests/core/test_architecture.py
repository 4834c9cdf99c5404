import ast
import configparser
import re
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import fairspace

ROOT = Path(__file__).parents[2]
CORE = ROOT / "fairspace"
GIS = {"rasterio", "geopandas", "shapely", "pyogrio", "pyproj", "pandas"}
ENTRANCES = {"api", "cli", "runner"}
SHARED_WITH_QGIS = {
    "options",
    "errors",
    "publish",
    "styles",
    "progress",
    "productnames",
    "datenames",
    "gridspec",
}


def stated_arrows():
    """From the table of folders in the docs: each folder, and those that it may import."""
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `fairspace/(\w+)/` \|[^|]*\|([^|]*)\|$", page, re.MULTILINE)
    arrows = {folder: set(re.findall(r"`(\w+)/`", allowed)) for folder, allowed in rows}
    return arrows | {"commands": arrows.keys() - {"commands"}}


ARROWS = stated_arrows()
MODULES = {
    (path.parent if path.stem == "__init__" else path.with_suffix("")).relative_to(ROOT).parts: path
    for top in ("fairspace", "plugin", "algorithms")
    for path in (ROOT / top).rglob("*.py")
}


@cache
def imports_of(path):
    """Absolute dotted names as tuples, from the repository's root. `from a import b` gives a.b."""
    package = path.relative_to(ROOT).parts[:-1]
    found = []
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found += [tuple(alias.name.split(".")) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) - node.level + 1] if node.level else ()
            module = tuple(node.module.split(".")) if node.module else ()
            found += [(*start, *module, alias.name) for alias in node.names]
    return found


def files_imported_by(path):
    for name in imports_of(path):
        for parts in (name, name[:-1]):
            if found := MODULES.get(parts):
                yield found
                break


def loaded_by(code):
    script = f"{code}\nimport sys; print(*sys.modules)"
    output = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, check=True, capture_output=True, text=True
    )
    return {name.split(".")[0] for name in output.stdout.split()}


def test_the_docs_list_every_folder_with_arrows_that_run_one_way():
    assert ARROWS.keys() == {path.parent.name for path in CORE.glob("*/__init__.py")}
    TopologicalSorter(ARROWS).prepare()


@pytest.mark.parametrize("folder", ARROWS)
def test_a_folder_imports_only_what_the_docs_allow(folder):
    for path in (CORE / folder).rglob("*.py"):
        used = {name[1] for name in imports_of(path) if name[0] == "fairspace" and len(name) > 1}
        assert used & (ARROWS.keys() | ENTRANCES) <= ARROWS[folder] | {folder, "options"}, path


def test_no_command_imports_another():
    for path in (CORE / "commands").glob("*.py"):
        assert not [name for name in imports_of(path) if name[:2] == ("fairspace", "commands")], path


def test_no_modules_import_each_other():
    graph = {path: set(files_imported_by(path)) - {path} for path in MODULES.values()}
    assert CORE / "errors.py" in graph[CORE / "commands" / "train.py"]
    TopologicalSorter(graph).prepare()


@pytest.mark.parametrize(
    ("folder", "banned"), [("fairness", GIS | {"torch"}), ("learning", GIS), ("", {"qgis"})]
)
def test_a_folder_keeps_to_its_libraries(folder, banned):
    for path in (CORE / folder).rglob("*.py"):
        assert not banned & {name[0] for name in imports_of(path)}, path


def test_the_qgis_side_loads_no_engine_library():
    shared = [path for name in SHARED_WITH_QGIS for path in CORE.glob(f"{name}.py")]
    shared += [path for name in SHARED_WITH_QGIS for path in (CORE / name).rglob("*.py")]
    for path in [*(ROOT / "plugin").rglob("*.py"), *(ROOT / "algorithms").glob("*.py"), *shared]:
        ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 9))
        for name in imports_of(path):
            is_shared = name[0] == "fairspace" and name[1] in {*SHARED_WITH_QGIS, "__version__"}
            is_own = is_shared or name[0] in ("plugin", "algorithms")
            assert is_own or name[0] in {*sys.stdlib_module_names, "qgis", "processing", "osgeo"}, (
                path,
                name,
            )


def test_an_audit_never_imports_torch(plain, tmp_path):
    labels = str(plain.inputs["labels"])
    loaded = loaded_by(
        f"from fairspace import api; api.audit(map={labels!r}, labels={labels!r}, out={str(tmp_path)!r})"
    )
    assert "rasterio" in loaded
    assert "torch" not in loaded


def test_the_plugin_and_the_core_share_a_version():
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt")
    assert metadata["general"]["version"] == fairspace.__version__
