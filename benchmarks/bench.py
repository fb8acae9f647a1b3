"""What the crawl benchmarks share: nginx over folders, and timed runs."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from intranet_crawler.search.index.folder import folder_of
from intranet_crawler.store.database import open_to_read
from intranet_crawler.store.reports.status import status


@dataclass
class Run:
    seconds: float
    peak_mb: float  # of all its processes together


def program(name: str, package: str) -> str:
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or sys.exit(f"apt-get install {package}")


@contextmanager
def nginx(roots: Sequence[Path], folder: Path) -> Iterator[list[str]]:
    """Serves each root on a loopback address of its own, and gives their URLs."""
    with socket.create_server(("127.0.0.2", 0)) as probe:
        port = probe.getsockname()[1]
    hosts = [f"127.0.0.{n + 2}" for n in range(len(roots))]
    servers = [f"server {{ listen {host}:{port}; root {root}; }}" for host, root in zip(hosts, roots, strict=True)]
    temporary = [f"{kind}_temp_path tmp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")]
    settings = ["include /etc/nginx/mime.types;", "access_log off;", "sendfile on;", "keepalive_requests 1000000;"]
    http = "\n".join([*settings, *temporary, *servers])
    (folder / "nginx.conf").write_text(f"daemon off;\nmaster_process off;\npid pid;\nevents {{}}\nhttp {{\n{http}\n}}")
    command = [program("nginx", "nginx-light"), "-p", str(folder), "-c", "nginx.conf", "-e", os.devnull]
    with subprocess.Popen(command) as server:
        try:
            while server.poll() is None and not (folder / "pid").exists():
                time.sleep(0.05)
            yield [f"http://{host}:{port}/" for host in hosts]
        finally:
            server.terminate()


def timed(command: Sequence[object], folder: Path, accepted: Sequence[int] = (0,)) -> Run:
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    log = folder / "run.log"
    with log.open("wb") as output:
        began = time.monotonic()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, env=environment, stdout=output, stderr=output)
        peak_mb = 0.0
        while process.poll() is None:
            peak_mb = max(peak_mb, _resident_mb(process.pid))
            time.sleep(0.05)
        seconds = time.monotonic() - began
    if process.returncode not in accepted:
        sys.exit(f"{command[0]} failed:\n{log.read_text()[-2000:]}")
    return Run(seconds, peak_mb)


def _resident_mb(pid: int) -> float:
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20 + sum(_resident_mb(int(child)) for child in children)


def crawl(targets: Sequence[str], store: Path, *settings: str) -> Run:
    command = [sys.executable, "-m", "intranet_crawler", "crawl", "intranet", "-a", f"targets={','.join(targets)}"]
    flags = [word for setting in (f"INTRANET_STORE={store}", *settings) for word in ("-s", setting)]
    return timed(command + flags, store.parent)


def index_bytes(store: Path) -> int:
    return sum(file.stat().st_size for file in folder_of(store).iterdir())


def pages_in(store: Path) -> int:
    with closing(open_to_read(store)) as db:
        return status(db)["pages"]
