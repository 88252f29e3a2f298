"""What import-linter cannot see."""

import ast

import pytest
from support import ROOT

PACKAGES = sorted(each.parent for each in (ROOT / "workbench").rglob("__init__.py"))
OF_LIBRARIES = {
    "_asdict",
    "_dom_classes",
    "_current_frames",
    "_exit",
    "_getframe",
    "_ipython_display_",
    "_replace",
    "_repr_mimebundle_",
}


@pytest.mark.parametrize("package", PACKAGES, ids=lambda each: str(each.relative_to(ROOT)))
def test_no_package_reads_anothers_private_names(package):
    nodes = [node for path in package.glob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    defined = {getattr(each, "name", None) for each in nodes if not isinstance(each, ast.alias)}
    defined |= {each.id for each in nodes if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
    used = set()
    for each in nodes:
        if isinstance(each, ast.Attribute):
            (defined if getattr(each.value, "id", None) == "self" else used).add(each.attr)
        elif isinstance(each, ast.ImportFrom):
            used |= {alias.name for alias in each.names}
    assert {name for name in used - defined - OF_LIBRARIES if name[0] == "_" and name[1] != "_"} == set()
