import ast
import configparser
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
SETUP = configparser.ConfigParser()
SETUP.read(ROOT / "setup.cfg")
DECLARED = {"": SETUP["options"]["install_requires"], **SETUP["options.extras_require"]}


def requirements(*extras):
    lines = (line for extra in ("", *extras) for line in DECLARED[extra].splitlines())
    return [Requirement(line) for line in lines if line]


def test_setup_cfg_lists_every_package():
    """An editable install finds an unlisted package, but the wheel would lack it."""
    present = {
        ".".join(file.parent.relative_to(ROOT / source).parts)
        for source in ("core", "trackers")
        for file in (ROOT / source).rglob("__init__.py")
    }
    assert set(SETUP["options"]["packages"].split()) == present


def imported(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def extras_for(place):
    """Each choice of extras with which the file has to work."""
    if place.parts[0] in ("tests", "benchmarks"):
        return [("vot", "dask", "dev", "reference")]
    return [("vot",), ("vots",)] if place.parts[2:3] in (("vot",), ("demo",)) else [()]


def test_all_that_is_imported_is_declared():
    providers, undeclared = packages_distributions(), set()
    for folder in ("core", "trackers", "examples", "benchmarks", "tests"):
        files = list((ROOT / folder).rglob("*.py"))
        own = {"structrack", "structrack_core", folder}
        if folder in ("benchmarks", "tests"):  # scripts, which import their neighbours
            own |= {path.stem for path in [*files, *ROOT.glob("benchmarks/**/*.py")]}
            own.add("benchmarks")
        for file in files:
            for extras in extras_for(place := file.relative_to(ROOT)):
                declared = {canonicalize_name(item.name) for item in requirements(*extras)}
                for module in set(imported(file)) - own - sys.stdlib_module_names:
                    if declared.isdisjoint(map(canonicalize_name, providers.get(module, [module]))):
                        undeclared.add(f"{module} in {place}")
    assert not undeclared


def test_every_requirement_has_a_lowest_version():
    unbounded = [
        str(item)
        for item in requirements(*DECLARED)
        if not item.marker and not {bound.operator for bound in item.specifier} & {">=", "=="}
    ]
    assert not unbounded


@pytest.mark.parametrize(
    ("system", "machine", "has_wheel"),
    [
        ("linux", "x86_64", True),
        ("win32", "AMD64", True),
        ("linux", "aarch64", False),
        ("darwin", "arm64", False),
        ("darwin", "x86_64", False),
        ("win32", "x86", False),
    ],
)
def test_trax_is_required_only_where_it_needs_no_compiler(system, machine, has_wheel):
    (trax,) = [item for item in requirements() if item.name == "vot-trax"]
    assert trax.marker.evaluate({"sys_platform": system, "platform_machine": machine}) == has_wheel
