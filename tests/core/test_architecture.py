import ast
import configparser
import subprocess
import sys
from pathlib import Path

import pytest

import fairspace

ROOT = Path(__file__).parents[2]
GIS = {"rasterio", "geopandas", "shapely", "pyogrio", "pyproj", "pandas"}
# Each folder, and the folders that it may import. docs/architecture.md states the same arrows.
ALLOWED = {
    "options": set(),
    "fairness": set(),
    "space": {"fairness"},
    "parallel": {"io"},
    "learning": {"fairness"},
    "io": {"space", "fairness"},
    "synthetic": {"io", "space"},
    "labels": {"parallel", "io", "space", "fairness"},
    "assess": {"io", "space", "fairness", "report", "sampling"},
    "report": {"assess", "io", "space", "fairness"},
    "sampling": {"assess", "labels", "parallel", "io", "space", "fairness"},
    "audit": {"sampling", "assess", "labels", "parallel", "io", "space", "fairness"},
    "yields": {"assess", "learning", "parallel", "io", "space", "fairness"},
    "classify": {"sampling", "assess", "labels", "learning", "parallel", "io", "space", "fairness"},
    "probe": {"classify", "assess", "labels", "learning", "io", "space", "fairness"},
}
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


def imports_of(path):
    """Absolute dotted names, from the repository's root."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = list(package[: len(package) - node.level + 1]) if node.level else []
            yield from (start + (node.module or alias.name).split(".") for alias in node.names)


def loaded_by(code):
    script = f"{code}\nimport sys; print(*sys.modules)"
    output = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, check=True, capture_output=True, text=True
    )
    return {name.split(".")[0] for name in output.stdout.split()}


@pytest.mark.parametrize("folder", ALLOWED)
def test_imports_run_one_way(folder):
    for path in (ROOT / "fairspace" / folder).rglob("*.py"):
        used = {name[1] for name in imports_of(path) if name[0] == "fairspace" and len(name) > 1}
        assert used & {*ALLOWED, "commands", "api", "cli"} <= ALLOWED[folder] | {folder, "options"}, path


@pytest.mark.parametrize(
    ("folder", "banned"), [("fairness", GIS | {"torch"}), ("learning", GIS), ("", {"qgis"})]
)
def test_a_folder_keeps_to_its_libraries(folder, banned):
    for path in (ROOT / "fairspace" / folder).rglob("*.py"):
        assert not banned & {name[0] for name in imports_of(path)}, path


def test_the_qgis_side_loads_no_engine_library():
    shared = [path for name in SHARED_WITH_QGIS for path in (ROOT / "fairspace").glob(f"{name}*.py")]
    shared += [path for name in SHARED_WITH_QGIS for path in (ROOT / "fairspace" / name).rglob("*.py")]
    for path in [*(ROOT / "plugin").rglob("*.py"), *(ROOT / "algorithms").glob("*.py"), *shared]:
        ast.parse(path.read_text(), feature_version=(3, 9))
        for name in imports_of(path):
            own = name[0] in ("plugin", "algorithms") or (
                name[0] == "fairspace" and name[1] in SHARED_WITH_QGIS
            )
            assert own or name[0] in {*sys.stdlib_module_names, "qgis", "processing", "osgeo"}, (path, name)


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
