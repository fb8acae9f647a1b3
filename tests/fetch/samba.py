"""A real Samba with the account `daemon`. Making its accounts takes root."""

import contextlib
import html
import os
import re
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from intranet_crawler.fetch.messages import FetchRequest
from intranet_crawler.states import RefusedError
from tests.support.product import wait_for
from tests.support.programs import require
from tests.support.serving import is_listening

PASSWORD = "s3cret-for-shares"


def settings(home, port):
    folders = ("private dir", "lock directory", "state directory", "cache directory", "pid directory", "ncalrpc dir")
    lines = ["[global]", "server role = standalone server", "interfaces = 127.0.0.1", "bind interfaces only = yes"]
    lines += [f"smb ports = {port}", "map to guest = bad user", "load printers = no", f"log file = {home}/state/log"]
    return lines + [f"{folder} = {home}/state" for folder in folders]


@contextlib.contextmanager
def serving(files, more_settings):
    """Gives its URL and its folder. `more_settings` makes lines of smb.conf from that folder."""
    smbd = require("smbd", package="samba")
    if os.geteuid():
        pytest.skip("Samba has to run as root")
    # Not under pytest's folder, which a guest may not enter.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        home.chmod(0o755)
        (home / "state").mkdir()
        for name, content in files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(content)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        config = home / "smb.conf"
        config.write_text("\n".join([*settings(home, port), *more_settings(home), ""]))
        add = ["smbpasswd", "-c", config, "-s", "-a", "daemon"]
        subprocess.run(add, input=f"{PASSWORD}\n" * 2, text=True, check=True, capture_output=True)
        command = [smbd, "-F", "--no-process-group", "-s", config]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True) as process:
            try:
                wait_for(lambda: is_listening(port), "Samba")
                yield f"smb://127.0.0.1:{port}", home
            finally:
                os.killpg(process.pid, signal.SIGKILL)
                for helper in home.glob("state/samba-dcerpcd.pid"):  # it leaves the group
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(int(helper.read_text()), signal.SIGTERM)


def links(response):
    return [html.unescape(link) for link in re.findall(r'href="(.*?)"', response.body.decode())]


def acls_of(lab, url, **fields):
    """However the fetch ends."""
    request = FetchRequest(url=url, address="127.0.0.1", **fields)
    with contextlib.suppress(RefusedError):
        lab.run(lab.fetcher.fetch(request))
    return request.acls


def refusal(lab, url, **fields):
    with pytest.raises(RefusedError) as caught:
        lab.get(url, **fields)
    return caught.value.refusal
