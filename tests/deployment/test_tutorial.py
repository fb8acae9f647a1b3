"""The tutorial's commands, taken from the page and run in one shell."""

import json
import os
import signal
import sys
from urllib.request import urlopen

from tests.deployment.guides import blocks
from tests.support.product import PROJECT, wait_for
from tests.support.programs import require
from tests.support.serving import free_port, is_listening
from tests.support.site import html, words

# The tests run in an environment that `make` has built already, so here it need only know the target.
WITHOUT_INSTALLING = f"make() {{ command make --dry-run --directory '{PROJECT}' \"$@\"; }}\n"


def test_it_leads_from_a_clone_to_search_pages(product, serve, checkout):
    require("make", "make")
    (checkout / ".venv").symlink_to(sys.prefix)
    claims = html(title="Travel expenses", text="How to claim travel expenses")
    site = serve({"/": html("/claims", "/lost", title="Home", text=words("home")), "/claims": claims})
    port = free_port()
    ours = {"https://www.corp.example": site.url, "0.0.0.0": "127.0.0.1", "8080": str(port)}
    script = "".join(blocks("tutorial.md", "sh", ours))

    shell = product.spawn(["bash", "-euc", WITHOUT_INSTALLING + script], cwd=checkout)
    wait_for(lambda: shell.poll() is not None or is_listening(port), "the search pages", seconds=180)
    assert shell.poll() is None, shell.log
    with urlopen(f"http://127.0.0.1:{port}/search?q=expenses") as answer:
        results = answer.read().decode()
    os.killpg(shell.pid, signal.SIGINT)
    shell.wait(60)

    assert f"{site.url}/claims" in results
    for said in ("nothing was contacted", "Found 2 pages", "Travel expenses", "it has a record", f"{site.url}/lost"):
        assert said in shell.log
    assert "Traceback" not in shell.log
    assert "you@corp.example" in site.hits[0].headers["user-agent"]
    exported = map(json.loads, (checkout / "pages.jsonl").read_text().splitlines())
    assert {record["url"] for record in exported} == site.urls()
