"""The manual's links lead somewhere, and so do the code's mentions of its pages."""

import re
from urllib.parse import unquote

import pytest

from tests.support.product import PROJECT

MANUAL = sorted(PROJECT.glob("docs/**/*.md"))
PAGES = [*sorted(PROJECT.glob("*.md")), *MANUAL]
SOURCES = ("intranet_crawler/**/*.py", "intranet_crawler/**/*.html", "benchmarks/**/*.py", "deploy/**/*.*")


def name_of(page):
    return str(page.relative_to(PROJECT))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def local_links(page):
    links = re.findall(r"\]\(([^)\s]+)\)", prose(page))
    return [unquote(link) for link in links if "://" not in link]


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not target.exists():
        return False
    return not anchor or anchor in anchors(target)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_and_anchors_exist(page):
    assert [link for link in local_links(page) if not leads_somewhere(link, page)] == []


def test_the_readme_lists_every_page():
    listed = local_links(PROJECT / "README.md")
    assert [name for name in map(name_of, MANUAL) if name not in listed] == []


def test_the_pages_that_the_code_mentions_exist():
    code = "".join(path.read_text() for pattern in SOURCES for path in PROJECT.glob(pattern))
    mentions = set(re.findall(r"(?<![\w/])docs/[\w/-]+\.md(?:#[\w-]+)?", code))
    assert mentions
    assert [link for link in mentions if not leads_somewhere(link, PROJECT / "README.md")] == []
