import ast
import re
import sys
import tomllib

import pytest

import lcplug_core
from made import PLUGINS, ROOT

PACKAGES = [ROOT / "lcplug_core", *PLUGINS]
SERVICES = ("tables", "running", "training", "kit", "likeness")
# Only `to_pandas` and `to_lightkurve` import these, for users who have them.
ON_REQUEST = ("pandas", "lightkurve")
DISTRIBUTION_OF = {
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
    "erfa": "pyerfa",
    "dateutil": "python-dateutil",
    "python_calamine": "python-calamine",
    "pywt": "pywavelets",
    "lazy_loader": "lazy-loader",
    "PIL": "pillow",
    "huggingface_hub": "huggingface-hub",
}


def project(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text())


def test_every_package_is_in_a_layer():
    linter = project(ROOT)["tool"]["importlinter"]
    packages = {path.parent.name for p in PACKAGES for path in p.glob("src/*/__init__.py")}
    layers, _, circles = linter["contracts"]
    assert packages == set(linter["root_packages"]) == set(circles["ancestors"])
    assert packages == set(re.findall(r"\w+", " ".join(layers["layers"])))


def test_the_core_is_small_and_names_no_survey_and_no_plugin():
    files = [
        file for file in ROOT.glob("lcplug_core/src/*/**/*.py") if "numerics" not in file.parts
    ]
    text = "".join(file.read_text("utf-8") for file in files)
    assert text.count("\n") <= 3000
    plugins = "|".join(
        f"lcplug_{plugin.name}\\b(?!\\()|plugins/{plugin.name}" for plugin in PLUGINS
    )
    assert (
        re.findall(rf"(?i)\b(?:kic|epic|tic|kepler|k2|tess|ztf|dask|mast)\b|{plugins}", text) == []
    )


@pytest.mark.parametrize("folder", PACKAGES, ids=lambda folder: folder.name)
def test_a_package_imports_only_public_names_and_its_dependencies(folder):
    """Only the services may import the modules of another package."""
    declared = {re.match(r"[\w-]+", line)[0] for line in project(folder)["project"]["dependencies"]}
    assert not any(name.startswith("lcplug") for name in declared)
    [own] = (path.name for path in folder.glob("src/lcplug_*"))
    for file in (folder / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for module in [node.module] if isinstance(node, ast.ImportFrom) else modules:
                top = module.partition(".")[0]
                if not top.startswith("lcplug"):
                    known = {*sys.stdlib_module_names, *declared, *ON_REQUEST}
                    assert DISTRIBUTION_OF.get(top, top) in known, f"{file} imports {module}"
                elif top != own and folder.name not in SERVICES:
                    assert module == top or ".numerics." in module, f"{file} imports {module}"
            if isinstance(node, ast.ImportFrom) and node.module == "lcplug_core" != own:
                assert {a.name for a in node.names} <= {*lcplug_core.__all__, "__version__"}, file
