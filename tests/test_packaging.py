import ast
import re
import sys
import tomllib

import pytest

import lcplug_core
from made import PLUGINS, ROOT

PACKAGES = [ROOT / "lcplug_core", *PLUGINS]
DISTRIBUTION_OF = {
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
    "pywt": "pywavelets",
    "lazy_loader": "lazy-loader",
    "PIL": "pillow",
}


def project(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text())


def test_the_root_carries_exactly_what_the_packages_declare():
    root, parts = project(ROOT), [project(folder)["project"] for folder in PACKAGES]
    extras = root["project"]["optional-dependencies"]
    carried = root["project"]["dependencies"] + extras["moe"] + extras["dask"]
    assert set(carried) == {d for part in parts for d in part["dependencies"]}
    entries = {k: v for part in parts[1:] for k, v in part["entry-points"]["lcplug"].items()}
    assert root["project"]["entry-points"]["lcplug"] == entries
    assert {part["version"] for part in [root["project"], *parts]} == {lcplug_core.__version__}
    wheel = root["tool"]["hatch"]["build"]["targets"]["wheel"]
    sources = [(folder / "src").relative_to(ROOT).as_posix() for folder in PACKAGES]
    assert (
        wheel["dev-mode-dirs"] == list(wheel["sources"]) == root["tool"]["mypy"]["files"] == sources
    )


@pytest.mark.parametrize("folder", PACKAGES, ids=lambda folder: folder.name)
def test_a_package_imports_only_the_cores_public_names_and_its_dependencies(folder):
    declared = {re.match(r"[\w-]+", line)[0] for line in project(folder)["project"]["dependencies"]}
    assert not any(name.startswith("lcplug") for name in declared)
    [own] = (path.name for path in folder.glob("src/lcplug_*"))
    for file in (folder / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for module in [node.module] if isinstance(node, ast.ImportFrom) else modules:
                top = module.partition(".")[0]
                public = module == "lcplug_core" or module.startswith("lcplug_core.numerics.")
                known = (
                    top in (own, *sys.stdlib_module_names)
                    or DISTRIBUTION_OF.get(top, top) in declared
                )
                assert public or known, f"{file} imports {module}"
