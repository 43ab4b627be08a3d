"""No two modules import each other, not even inside a function or only for a type."""

import ast

from tasks import ROOT

MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.glob("satplan/**/*.py")
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in inner)


def test_no_two_modules_import_each_other():
    edges = {(name, other) for name, path in MODULES.items() for other in imported_by(path)}
    assert ("satplan.cli.solve", "satplan.cli.options") in edges
    assert sorted(edge for edge in edges if edge[0] < edge[1] and edge[::-1] in edges) == []
