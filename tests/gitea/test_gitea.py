"""A real Gitea, which Debian does not have: `make test-gitea` installs one."""

import base64
import getpass
import json
import os
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.support.product import wait_for
from tests.support.serving import free_port, is_listening, run, running
from tests.support.site import words

PASSWORD = "ten-larks-in-a-field"
FILES = [f"notes/topic{n}.md" for n in range(6)]


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def call(url, method, **fields):
    headers = {"Authorization": "Basic " + encoded(f"staff:{PASSWORD}"), "Content-Type": "application/json"}
    with build_opener(ProxyHandler({})).open(
        Request(url, json.dumps(fields).encode(), headers, method=method)
    ) as reply:
        return json.load(reply)


def fill(api):
    call(f"{api}/user/repos", "POST", name="docs", auto_init=True, default_branch="main")
    repository = f"{api}/repos/staff/docs"
    for name in FILES:
        first = call(f"{repository}/contents/{name}", "POST", content=encoded(f"superseded {words(name)}"))
        call(f"{repository}/contents/{name}", "PUT", content=encoded(words(name)), sha=first["content"]["sha"])
    call(f"{repository}/issues", "POST", title="A fault", body=words("issue"))
    call(f"{repository}/wiki/new", "POST", title="Guide", content_base64=encoded(words("wiki")))


@pytest.fixture
def gitea(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gitea")
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    (folder / "app.ini").write_text(
        f"RUN_USER={getpass.getuser()}\nI_AM_BEING_UNSAFE_RUNNING_AS_ROOT={os.geteuid() == 0}\nWORK_PATH={folder}\n"
        f"[server]\nHTTP_ADDR=127.0.0.1\nHTTP_PORT={port}\nROOT_URL={url}\nDISABLE_SSH=true\nOFFLINE_MODE=true\n"
        "[database]\nDB_TYPE=sqlite3\n[security]\nINSTALL_LOCK=true\n[cron.update_checker]\nENABLED=false\n"
    )
    program = ["gitea", "--config", folder / "app.ini"]
    run(*program, "migrate")
    account = ["--username=staff", f"--password={PASSWORD}", "--email=staff@corp.example"]
    run(*program, "admin", "user", "create", *account, "--must-change-password=false")
    with running(*program, "web"):
        wait_for(lambda: is_listening(port), "Gitea")
        fill(url + "/api/v1")
        yield url


def test_a_repository_gives_its_files_issues_and_wiki_and_does_not_seem_to_change(product, gitea):
    for _ in range(2):
        product.crawl(gitea + "/")
    texts = [page["text"] for page in product.pages().values()]
    assert [seed for seed in (*FILES, "issue", "wiki") if not any(words(seed) in text for text in texts)] == []
    assert [text for text in texts if "superseded" in text] == []
    assert product.hosts()[gitea]["applications"] == ["Gitea or Forgejo"]
    assert product.read(lambda db: db.execute("SELECT id FROM pages WHERE changed_pass > 1")) == []
