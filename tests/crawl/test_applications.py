"""Real applications, crawled with their rules and without."""

import os
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.support.programs import lacking, require
from tests.support.site import Reply, Site, words

FILES = [f"notes/topic{n}.txt" for n in range(6)]
PROGRAMS = {"cgit": "/usr/lib/cgit/cgit.cgi", "gitweb": "/usr/share/gitweb/gitweb.cgi"}


@pytest.fixture(scope="module")
def repositories(tmp_path_factory):
    """One repository, in which each file has been revised five times."""
    folder = tmp_path_factory.mktemp("git")
    history = ""
    for state in ["superseded"] * 5 + ["approved"]:
        for name in FILES:
            text = f"{words(name, 80)}\n{state} {len(history)}\n"
            history += "commit refs/heads/main\ncommitter Staff <staff@corp.example> 1700000000 +0000\ndata 7\nRevise\n"
            history += f"M 644 inline {name}\ndata {len(text)}\n{text}\n"
    git = require("git", package="git")
    subprocess.run([git, "init", "--quiet", "--bare", "--initial-branch=main", folder / "docs"], check=True)
    subprocess.run([git, "-C", folder / "docs", "fast-import", "--quiet"], input=history.encode(), check=True)
    (folder / "cgitrc").write_text(f"virtual-root=/git/\nrepo.url=docs\nrepo.path={folder}/docs\n")
    (folder / "gitweb.conf").write_text(f"$projectroot = '{folder}';")
    return folder


def run_cgi(program, repositories, hit):
    path, _, query = hit.path.partition("?")
    variables = {
        "PATH": os.environ["PATH"],
        "CGIT_CONFIG": f"{repositories}/cgitrc",
        "GITWEB_CONFIG": f"{repositories}/gitweb.conf",
        "HTTP_HOST": hit.headers["host"],
        "REQUEST_METHOD": "GET",
        "SCRIPT_NAME": "/git/",
        "PATH_INFO": unquote(path.removeprefix("/git/")),
        "QUERY_STRING": query,
    }
    head, _, body = subprocess.run([program], env=variables, capture_output=True, check=False).stdout.partition(
        b"\r\n\r\n" if "gitweb" in program else b"\n\n"
    )
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return Reply(body, int(headers.get("Status", "200")[:3]), headers.get("Content-Type", "text/html"))


@pytest.mark.parametrize(
    ("name", "application", "most_requests"), [("cgit", None, 20), ("gitweb", None, 25), ("cgit", "none", 150)]
)
def test_a_repository_gives_its_current_files(product, repositories, name, application, most_requests):
    if not Path(PROGRAMS[name]).exists():
        lacking(f"apt-get install {name} libcgi-pm-perl")
    site = Site({"*": lambda hit: run_cgi(PROGRAMS[name], repositories, hit)})
    options = {"page_directives": "ignore", "owner": "IT", "application": application}
    try:
        product.crawl(site.url + "/git/", INTRANET_SITES={site.url: options})
    finally:
        site.stop()

    texts = [page["text"] for page in product.pages().values()]
    current = [text for text in texts if "superseded" not in text]
    assert [file for file in FILES if not any(words(file, 80) in text for text in current)] == []
    assert len(site.paths) <= most_requests
    if application is None:
        assert current == texts
        assert product.hosts()[site.url]["applications"] == [name]
