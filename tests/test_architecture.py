import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import bayes_dc as dc

PACKAGE = Path(dc.__file__).parent
LAYERS = [
    {"errors", "limits", "files", "runtime", "display"},
    {"maths"},
    {"data"},
    {"model"},
    {"posterior"},
    {"competitions", "diagnostics", "betting"},
    {"backtesting"},
    {"plots"},
    {"reports"},
    {"cli", "__main__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def imports(node):
    """The modules that a file imports when it runs."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import):
            yield from (alias.name for alias in child.names)
        elif isinstance(child, ast.ImportFrom):
            yield from (f"{child.module}.{alias.name}" for alias in child.names)
        elif not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield from imports(child)


EDGES = {
    (path.relative_to(PACKAGE).with_suffix("").parts, tuple(name.split(".")))
    for path in PACKAGE.rglob("*.py")
    for name in imports(ast.parse(path.read_text("utf-8")))
}


def test_imports_run_one_way():
    upwards = {
        ("/".join(source), target[1])
        for source, target in EDGES
        if target[0] == "bayes_dc" and len(target) > 1 and LEVEL.get(target[1], 0) > LEVEL[source[0]]
    }
    assert upwards == {("posterior/fitted", "diagnostics")}  # Fit.diagnose is a shortcut into the layer above


def test_only_the_model_imports_pymc():
    assert {source[0] for source, target in EDGES if target[0] in ("pymc", "pytensor", "nutpie")} == {"model"}


def test_every_declared_dependency_is_used():
    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text())["project"]
    declared = {line.split(">")[0].split("[")[0] for line in project["dependencies"]}
    providers = packages_distributions()
    modules = {target[0] for _, target in EDGES} - sys.stdlib_module_names - {"bayes_dc", "distributed"}
    used = {name.lower().replace("_", "-").removesuffix("-stats") for module in modules for name in providers[module]}
    assert declared == used


def test_every_public_name_loads():
    assert all(getattr(dc, name) is not None for name in dc.__all__)
