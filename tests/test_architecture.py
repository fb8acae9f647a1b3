import ast
from pathlib import Path

import pytest

import intranet_crawler

PACKAGE = Path(intranet_crawler.__file__).parent
ADAPTERS = ("commands", "components", "spiders", "items", "__main__")
SCRAPY_SIDE = ("scrapy", "scrapy_redis", "twisted", "itemadapter", *(f"intranet_crawler.{name}" for name in ADAPTERS))
PLAIN = sorted({path.stem for path in PACKAGE.iterdir() if path.suffix == ".py" or (path / "__init__.py").exists()})


def imports_of(part):
    for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((path.name, f"{node.module}.{alias.name}") for alias in node.names)


@pytest.mark.parametrize("part", [part for part in PLAIN if part not in ADAPTERS])
def test_plain_logic_never_imports_scrapy_or_the_adapters(part):
    prefixes = tuple(name + "." for name in SCRAPY_SIDE)
    assert [(file, name) for file, name in imports_of(part) if (name + ".").startswith(prefixes)] == []


def test_sql_lives_in_the_store():
    outside = [path for path in PACKAGE.rglob("*.py") if path.parent.name != "store"]
    assert [path.name for path in outside if "SELECT " in path.read_text()] == []
