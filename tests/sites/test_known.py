import pytest

from intranet_crawler.errors import ConfigError
from intranet_crawler.sites.installed import Installed
from intranet_crawler.sites.known import Applications

SITE = "http://apps.corp.example"
KNOWN = Applications()


def kind_at(installed, path):
    installation = installed.at(SITE + path)
    rule = installation and installation.rule_for(SITE + path)
    return rule and f"{installation.application.name}:{rule.kind}"


@pytest.mark.parametrize(
    ("name", "path", "kind"),
    [
        ("mediawiki", "index.php?title=Leave&oldid=7", "history"),
        ("mediawiki", "index.php?title=Category:Pay&pagefrom=M", "list"),
        ("mediawiki", "index.php?title=Leave&action=view", None),
        ("dokuwiki", "doku.php?id=hr:leave&do=revisions", "history"),
        ("dokuwiki", "lib/exe/fetch.php?media=form.pdf", "content"),
        ("wordpress", "2024/05/open-day/feed/", "tool"),
        ("wordpress", "2024/05/open-day/", None),
        ("gitea", "it/docs/src/branch/main/commits/notes.md", "content"),
        ("gitea", "it/docs/raw/branch/main/plan.PDF", "content"),
        ("gitea", "it/docs/issues?page=2&q=&type=all&sort=&state=open&labels=&milestone=0", "list"),
        ("gitea", "it/docs/issues?type=all&sort=oldest", "tool"),
        ("gitea", "it/docs/releases.rss", "tool"),
        ("cgit", "docs/tree/log/readme", None),
        ("cgit", "docs/log/readme", "history"),
        ("gitweb", "?p=docs.git;a=blob;f=readme;hb=HEAD", "content"),
    ],
)
def test_rules(name, path, kind):
    rule = KNOWN.by_name[name].rule_for(path)
    assert (rule and rule.kind) == kind


def test_each_of_several_applications_rules_its_own_folder():
    installed = Installed(KNOWN, [], lambda url: None)
    installed.observe(f"{SITE}/", "WordPress 6.1", ["/wp-includes/js/a.js"])
    installed.observe(f"{SITE}/wiki/Leave", "MediaWiki 1.39", ["/w/load.php?lang=en&modules=startup"])
    assert kind_at(installed, "/feed/") == "wordpress:tool"
    assert kind_at(installed, "/w/index.php?title=Leave&diff=3") == "mediawiki:history"
    assert kind_at(installed, "/wiki/Special:Log") == "mediawiki:tool"
    assert kind_at(installed, "/wiki/feed/") is None


def test_a_borrowed_style_sheet_shows_no_application():
    installed = Installed(KNOWN, [], lambda url: None)
    assert not installed.observe(f"{SITE}/staff/", "", ["/blog/wp-content/themes/ours/style.css"])


def test_a_replaced_application_leaves_no_rules():
    installed = Installed(KNOWN, [], lambda url: None)
    installed.observe(f"{SITE}/", "WordPress 6.1", [])
    later = Installed(KNOWN, installed.as_stored(), lambda url: None)
    assert kind_at(later, "/feed/")
    later.observe(f"{SITE}/", "Hugo", [])
    assert later.as_stored() == []


def test_the_site_option_names_an_application_for_its_folder():
    installed = Installed(KNOWN, [], lambda url: "gitea" if url.startswith(f"{SITE}/git/") else None)
    installed.observe(f"{SITE}/git/it/docs", "", [])
    assert kind_at(installed, "/git/it/docs/commits/branch/main") == "gitea:history"


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("title = ", "Invalid value"),
        ('title = "X"\ngenerator = "("', "Not a regular expression"),
        ('title = "X"\ngenerater = "X"', "generater"),
        ('title = "X"\n[[rules]]\nkind = "junk"\nwhat = ""\nmatch = ""', "junk"),
    ],
)
def test_a_faulty_file_is_named(content, problem):
    with pytest.raises(ConfigError, match=rf"ours\.toml.*{problem}"):
        Applications({"ours.toml": content})
