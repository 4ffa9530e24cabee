"""Imports run one way, and enter a package by its face."""

import ast
from pathlib import Path

import shortts as st

PACKAGE = Path(st.__file__).parent
LAYERS = [
    "_typing",
    "_options _kernels",
    "_runtime",
    "panel",
    "_base",
    "io",
    "tabular distances datasets",
    "filters",
    "features",
    "windows",
    "models",
    "inspection",
    "plot _precompile",
]


def imports():
    """Each module's package, with the parts of a name that it imports."""
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                origin = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((own, (origin + alias.name).split(".")) for alias in node.names)


def test_imports_run_one_way():
    level = {name: i for i, names in enumerate(LAYERS) for name in names.split()}
    for own, (root, *rest) in imports():
        assert root != "shortts" or rest[0] == own or level[rest[0]] < level[own], (own, rest)
        assert root != "numba" or own in ("_kernels", "_runtime"), own


def test_no_package_imports_what_is_private_to_another():
    for own, (root, *rest) in imports():
        inside = rest[1:] if root == "shortts" else rest
        if [root, *rest[:1]] != ["shortts", own]:
            assert not any(name.startswith("_") for name in inside), (own, root, rest)
