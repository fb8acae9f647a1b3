import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import intranet_crawler

PACKAGE = Path(intranet_crawler.__file__).parent
ADAPTERS = ("commands", "components", "spiders", "items", "__main__")
SCRAPY_SIDE = ("scrapy", "scrapy_redis", "twisted", "itemadapter", *(f"intranet_crawler.{name}" for name in ADAPTERS))
PLAIN = sorted({path.stem for path in PACKAGE.iterdir() if path.suffix == ".py" or (path / "__init__.py").exists()})


# From the top down. A part imports only from the lines below its own.
ORDER = """
    __main__ commands
    spiders
    components
    web cluster items
    output sinks
    search
    frontier
    store
    discovery
    fetch
    extract
    settings
    config
    sites
    access
    scope
    documents text
    errors processes states
    __init__ batches clock credentials recent system turns
"""
LEVELS = {part: level for level, line in enumerate(ORDER.splitlines()) for part in line.split()}


def imports_in(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imports_of(part):
    paths = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    return [(path.name, name) for path in paths for name in imports_in(path)]


def module_name(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


@pytest.mark.parametrize("part", [part for part in PLAIN if part not in ADAPTERS])
def test_plain_logic_never_imports_scrapy_or_the_adapters(part):
    prefixes = tuple(name + "." for name in SCRAPY_SIDE)
    assert [(file, name) for file, name in imports_of(part) if (name + ".").startswith(prefixes)] == []


@pytest.mark.parametrize("part", PLAIN)
def test_parts_import_downwards_only(part):
    ours = [(file, name.split(".")[1]) for file, name in imports_of(part) if name.startswith("intranet_crawler.")]
    others = [(file, other) for file, other in ours if other not in (part, "__version__")]
    assert [(file, other) for file, other in others if LEVELS[other] <= LEVELS[part]] == []


def test_imports_form_no_ring():
    """Imports inside functions and those for type checking count too."""
    paths = {module_name(path): path for path in PACKAGE.rglob("*.py")}
    graph = {
        module: {name if name in paths else name.rpartition(".")[0] for name in imports_in(path)}
        for module, path in paths.items()
    }
    TopologicalSorter(graph).prepare()  # raises CycleError, which lists the ring


def test_each_fact_of_a_server_is_kept_by_one_part_of_the_frontier():
    assignment = re.compile(r"\b(?:server|site|alias|asked)\.([\w.]+) [-+|]?= ")
    facts = [fact for path in PACKAGE.glob("frontier/*.py") for fact in set(assignment.findall(path.read_text()))]
    assert facts
    assert [fact for fact in facts if facts.count(fact) > 1] == []


def test_the_query_logic_knows_no_engine():
    engines = ("tantivy.", "intranet_crawler.search.index.", "intranet_crawler.search.opensearch.")
    users = {path.name for path in PACKAGE.glob("search/*.py") for name in imports_in(path) if name.startswith(engines)}
    assert users == {"terms.py"}  # for the stemmer


def test_sql_lives_in_the_store():
    outside = [path for path in PACKAGE.rglob("*.py") if PACKAGE / "store" not in path.parents]
    assert [path.name for path in outside if "SELECT " in path.read_text()] == []
