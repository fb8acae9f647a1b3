"""The guide to signed-in search, with its settings file and its commands taken from the page."""

import os
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

from tests.deployment.guides import blocks
from tests.support.directories import PASSWORD
from tests.support.product import wait_for
from tests.support.serving import free_port
from tests.web.sign_in.serving import Client


def test_it_leads_from_one_settings_file_to_each_persons_own_files(domain, product, checkout):
    (domain.share / "hr").mkdir()
    for path, group in {"menu.txt": "Domain Users", "hr/leave.txt": "hr"}.items():
        (domain.share / path).write_text(f"A notice about {path}")
        domain.set_acl(path, "O:BAG:BAD:P" + "".join(f"(A;;FR;;;{domain.sid(each)})" for each in (group, "indexer")))
    files = {"corp-ca.pem": domain.ca_file, "search.pem": domain.certificate, "search.key": domain.key}
    for name, source in files.items():
        shutil.copy(source, checkout / name)
    port = free_port()
    ours = dict.fromkeys(["files.corp.example", "dc.corp.example", "0.0.0.0"], domain.address)
    ours |= {"8443": str(port), "INDEXER_PASSWORD=...": f"INDEXER_PASSWORD={PASSWORD}"}
    (checkout / "staff.toml").write_text(blocks("how-to/search-for-staff.md", "toml", ours)[0])
    (script,) = (each for each in blocks("how-to/search-for-staff.md", "sh", ours) if "staff.toml" in each)

    path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
    shell = product.spawn(["bash", "-euc", script], cwd=checkout, env={**product.env, "PATH": path})
    wait_for(lambda: shell.poll() is not None or "Serving" in shell.log, "the search pages", seconds=180)
    assert shell.poll() is None, shell.log
    guest, alice, dave = (
        Client(SimpleNamespace(ca_file=domain.ca_file), f"https://{domain.address}:{port}/") for _ in range(3)
    )
    alice.sign_in("alice")
    dave.sign_in("dave")

    assert "alice finds it" in shell.log
    assert [each.finds() for each in (guest, alice, dave)] == [set(), {"menu.txt", "leave.txt"}, {"menu.txt"}]
    assert "/sign-in?" in guest.get("servers").url
    assert [each.get("servers").status_code for each in (alice, dave)] == [404, 200]
    for page in ("search?q=hr", "search?q=type:txt", "search?q=leav", "api/complete?q=lea"):
        assert "leave.txt" not in dave.get(page).text
    os.killpg(shell.pid, signal.SIGINT)
    shell.wait(60)
    assert "Traceback" not in shell.log
