import asyncio

import pytest
import uvloop

from tests.fetch.lab import CA, PASSWORD, Lab


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """With the files and variables that the examples in the docs name. The test authority is a system root."""
    monkeypatch.chdir(tmp_path)
    CA.cert_pem.write_to_path("corp-ca.pem")
    (tmp_path / "wiki-password.txt").write_text(PASSWORD + "\n", encoding="utf-8")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "corp-ca.pem"))
    monkeypatch.setenv("WIKI_PASSWORD", PASSWORD)
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        lab = Lab(runner)
        yield lab
        lab.close()
