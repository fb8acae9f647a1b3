import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import intranet_crawler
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
        ("wordpress", "wp-content/plugins/poll/vote.php?id=3", None),
        ("confluence", "spaces/IT/pages/7/Edit+rights", "content"),
        ("confluence", "spaces/IT/pages/edit-v2/7", "action"),
        ("confluence", "pages/resumedraft.action?draftId=7", "action"),
        ("confluence", "pages/viewpage.action?pageId=7&pageVersion=2", "history"),
        ("confluence", "pages/viewpageattachments.action?pageId=7", "list"),
        ("gitlab", "explore/projects?page=2&sort=latest_activity_desc", "list"),
        ("gitlab", "explore/projects?sort=name_asc", "tool"),
        ("gitlab", "it/tools/archive-mail", "content"),
        ("gitlab", "it/archive", "content"),
        ("gitlab", "it/mail/archive", "action"),
        ("gitlab", "it/mail/-/merge_requests?state=merged", "list"),
        ("gitlab", "it/mail/-/merge_requests/3/diffs", "history"),
        ("gitlab", "it/mail/-/blob/main/src/edit", "content"),
        ("gitlab", "it/mail/-/wikis/setup/edit", "tool"),
        ("gitlab", "it/mail/-/project_members/leave", None),
        ("gitlab", "users/sign_out", None),
        ("moodle", "mod/lesson/view.php?id=4", "action"),
        ("moodle", "mod/forum/discuss.php?d=4&mode=3", "action"),
        ("moodle", "mod/forum/discuss.php?d=4", "content"),
        ("moodle", "mod/chat/view.php?id=4", None),
        ("sharepoint", "sites/hr/SitePages/Change address.aspx", "content"),
        ("sharepoint", "sites/hr/_layouts/15/settings.aspx?Source=/Lists/A/AllItems.aspx", "tool"),
        ("sharepoint", "Lists/A/AllItems.aspx?Paged=TRUE&p_ID=30&SortField=Title", "list"),
    ],
)
def test_rules(name, path, kind):
    rule = KNOWN.by_name[name].rule_for(path)
    assert (rule and rule.kind) == kind


@pytest.mark.parametrize(
    ("name", "path", "unvouched"),
    [
        ("dokuwiki", "doku.php?id=start&purge=true", "/?id=start&purge=true"),
        ("gitea", "it/docs/wiki?action=_pages", "/?"),
        ("gitweb", "close/3?a=blob;f=readme", "/close/3?f=readme"),
        ("wordpress", "?delete=3&cat=1", "/?delete=3"),
        ("wordpress", "feed/", None),
    ],
)
def test_a_rule_vouches_only_for_what_it_names(name, path, unvouched):
    assert KNOWN.by_name[name].unvouched(path) == unvouched


def test_an_application_that_owns_its_server_rules_beside_its_pages():
    installed = Installed(KNOWN, [], lambda url: None)
    installed.observe(f"{SITE}/SitePages/Home.aspx", "Microsoft SharePoint", [])
    assert kind_at(installed, "/_vti_history/512/Documents/pay.txt") == "sharepoint:history"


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


def test_the_built_in_files_load_from_a_zipped_package(tmp_path):
    package = Path(intranet_crawler.__file__).parent
    egg = shutil.make_archive(tmp_path / "project", "zip", package.parent, package.name)
    program = "from intranet_crawler.sites import known; print(known.__file__, *known.Applications().by_name)"
    source, *names = subprocess.check_output(
        [sys.executable, "-c", program], env={"PYTHONPATH": egg}, cwd=tmp_path, text=True
    ).split()
    assert source.startswith(egg)
    assert names == list(KNOWN.by_name)
