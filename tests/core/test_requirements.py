import ast
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

CORE = Path(__file__).parents[2] / "fairspace"
OPTIONAL = {"distributed"}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_the_requirements_name_every_library_that_the_core_imports():
    """The tests' own environment has more than an engine does."""
    lines = (CORE / "requirements.txt").read_text(encoding="utf-8").split()
    required = {line.partition(">=")[0] for line in lines}
    distributions = packages_distributions()
    modules = {module for path in CORE.rglob("*.py") for module in imported_by(path)}
    libraries = modules - sys.stdlib_module_names - OPTIONAL
    names = {distributions[library][0].lower().replace("_", "-") for library in libraries}
    assert names <= required
