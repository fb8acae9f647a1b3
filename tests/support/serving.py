"""Real programs as servers on loopback."""

import socket
import subprocess
from contextlib import contextmanager

from tests.support.product import wait_for
from tests.support.programs import require


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield
        finally:
            process.kill()


@contextmanager
def php_server(port, root, **options):
    with running(require("php", "php-cli"), "-S", f"127.0.0.1:{port}", cwd=root, **options):
        wait_for(lambda: is_listening(port), "PHP")
        yield
