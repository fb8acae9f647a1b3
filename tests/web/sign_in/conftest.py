import pytest

from intranet_crawler import clock
from tests.support.directories import OpenLdap


@pytest.fixture(scope="session")
def openldap(tmp_path_factory):
    with OpenLdap(tmp_path_factory.mktemp("openldap")).started() as started:
        yield started


@pytest.fixture(params=["domain", "openldap"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def wait(monkeypatch):
    """Moves this process's clock on by some minutes."""

    def move(minutes):
        now, monotonic = clock.now, clock.monotonic
        monkeypatch.setattr(clock, "now", lambda: now() + minutes * 60)
        monkeypatch.setattr(clock, "monotonic", lambda: monotonic() + minutes * 60)

    return move
