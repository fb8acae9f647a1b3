"""Real wikis, open and private."""

import json

import pytest

from tests.support import wikis
from tests.support.wikis import ARTICLES, PASSWORD, SUPERSEDED, USER

LOGIN_PAGES = {"mediawiki": "/index.php?title=Special:UserLogin", "dokuwiki": "/doku.php?do=login"}
EACH_WIKI = pytest.mark.parametrize("name", LOGIN_PAGES)


def assert_has_only_current_articles(product):
    texts = [page["text"] for page in product.pages().values()]
    assert [title for title, article in ARTICLES.items() if not any(article in text for text in texts)] == []
    assert [text for text in texts if SUPERSEDED in text] == []
    (requests,) = product.read(lambda db: db.execute("SELECT count(*) FROM requests").fetchone())
    assert requests <= 4 * len(ARTICLES)


@EACH_WIKI
def test_a_wiki_gives_its_articles_and_does_not_seem_to_change(product, tmp_path_factory, name):
    with getattr(wikis, name)(tmp_path_factory.mktemp(name)) as url:
        product.crawl(url + "/")
        assert_has_only_current_articles(product)
        product.crawl(url + "/")
    assert [title.lower() for title in product.hosts()[url]["applications"]] == [name]
    assert product.read(lambda db: db.execute("SELECT id FROM pages WHERE changed_pass > 1")) == []


@EACH_WIKI
def test_a_private_wiki_is_marked_and_a_login_opens_it(product, tmp_path_factory, name):
    product.env["WIKI_PASSWORD"] = PASSWORD
    with getattr(wikis, name)(tmp_path_factory.mktemp(name), private=True) as url:
        product.crawl(url + "/", INTRANET_STORE="guest.db")
        guest = product.command("hosts", "--json", "-s", "INTRANET_STORE=guest.db").finish()
        login = {"auth": "form", "login_url": url + LOGIN_PAGES[name], "user": USER, "password_env": "WIKI_PASSWORD"}
        product.crawl(url + "/", INTRANET_SITES={url: login})
    assert json.loads(guest)["login_required"]
    assert_has_only_current_articles(product)
    assert {page["access"] for page in product.pages().values()} == {"login"}


def test_a_mediawiki_gives_its_orphans_once_its_owner_allows_the_special_pages(product, tmp_path_factory):
    with wikis.mediawiki(tmp_path_factory.mktemp("mediawiki")) as url:
        product.crawl(url + "/", INTRANET_SITES={url: {"page_directives": "ignore", "owner": "IT"}})
    assert url + "/index.php/Orphan" in product.pages()
