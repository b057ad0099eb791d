import ast
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

import bayes_dc as dc

PACKAGE = Path(dc.__file__).parent
LAYERS = [
    {"errors", "limits", "files", "runtime", "days", "display", "private_apis", "toml_files"},
    {"maths"},
    {"data"},
    {"bookmakers"},
    {"model"},
    {"inference"},
    {"forecasting"},
    {"fits"},
    {"competitions", "diagnostics", "betting", "settings"},
    {"backtesting"},
    {"game_state"},
    {"plots", "reports", "publishing", "cli", "__main__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imports(path):
    """Every module that a file imports: at its top, inside a function, or for its annotations."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


IMPORTS = {name: set(imports(path)) for name, path in MODULES.items()}
# The root only names things lazily, and lends its version number.
OWN = {name: found & MODULES.keys() - {"bayes_dc"} for name, found in IMPORTS.items() if name != "bayes_dc"}
# `Fit.diagnose` and `Fit.to_arviz` are methods for the user's sake, and import their work when they are called.
UPWARDS = {"bayes_dc.fits.fit": {"bayes_dc.diagnostics"}}
for name, targets in UPWARDS.items():
    assert targets <= OWN[name]
    OWN[name] -= targets


def package(module):
    return module.split(".")[1]


def importers_of(*libraries):
    return {
        package(name) for name, found in IMPORTS.items() if any(module.split(".")[0] in libraries for module in found)
    }


def test_no_import_points_to_a_higher_layer():
    upwards = [(name, target) for name in OWN for target in OWN[name] if LEVEL[package(target)] > LEVEL[package(name)]]
    assert upwards == []


def test_no_modules_import_each_other_in_a_cycle():
    assert len(list(TopologicalSorter(OWN).static_order())) == len(OWN)


def test_no_packages_import_each_other_in_a_cycle():
    between = {name: set() for name in LEVEL}
    for name, targets in OWN.items():
        between[package(name)] |= set(map(package, targets)) - {package(name)}
    assert len(list(TopologicalSorter(between).static_order())) == len(LEVEL)


def test_no_edge_is_hidden_from_these_tests():
    """A name in a string, a protocol or a path can reach another package without an import."""
    ways = re.compile(r"import_module|__import__|resolve_name|\bProtocol\b|__file__\)(\.parents|\.parent\.parent)")
    users = {package(name) for name in OWN if ways.search(MODULES[name].read_text("utf-8"))}
    assert users <= {"cli"}  # the top layer, which loads a command only when it is run


def test_pymc_and_nutpie_stay_in_their_packages():
    assert importers_of("pymc", "pytensor") <= {"private_apis", "model", "inference", "game_state"}
    assert importers_of("nutpie") == {"inference"}  # for a structure; otherwise private_apis loads its core alone


def test_every_declared_dependency_is_used():
    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text())["project"]
    declared = {line.split(">")[0].split("[")[0] for line in project["dependencies"]}
    providers = packages_distributions()
    modules = (
        {module.split(".")[0] for found in IMPORTS.values() for module in found}
        - sys.stdlib_module_names
        - {"bayes_dc", "distributed"}
    )
    used = {name.lower().replace("_", "-").removesuffix("-stats") for module in modules for name in providers[module]}
    assert declared == used


def test_every_public_name_loads():
    assert all(getattr(dc, name) is not None for name in dc.__all__)
