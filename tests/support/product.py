"""The product, run as its users run it."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from intranet_crawler.store import records
from intranet_crawler.store.database import open_to_read
from intranet_crawler.store.reports import inventory
from intranet_crawler.store.reports.why import why

PROJECT = Path(__file__).parents[2]


def wait_for(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


class Run(subprocess.Popen):
    def __init__(self, command, log_path, **options):
        self._log_path = log_path
        with log_path.open("wb") as log:
            super().__init__(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, **options
            )

    @property
    def log(self):
        return self._log_path.read_text(errors="replace")

    def finish(self, status=0, seconds=90):
        assert self.wait(seconds) == status, self.log
        return self.log

    def kill_group(self):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.wait()


class Product:
    """Crawls in a folder of its own. The store is read in this process, which saves a start for every question."""

    def __init__(self, folder):
        self.folder, self.store, self.runs = folder, folder / "crawl.db", []
        self.env = {**os.environ, "PYTHONPATH": os.pathsep.join([str(folder), str(PROJECT)])}

    def spawn(self, command, **options):
        log_path = self.folder / f"run-{len(self.runs)}.log"
        self.runs.append(Run(command, log_path, **{"cwd": self.folder, "env": self.env, **options}))
        return self.runs[-1]

    def command(self, *arguments, **options):
        return self.spawn([sys.executable, "-m", "intranet_crawler", *map(str, arguments)], **options)

    def start(self, *targets, spider="intranet", **options):
        """Options in capitals are settings, and the others arguments. A target may be a Site."""
        if targets:
            options["targets"] = ",".join(getattr(target, "url", target) for target in targets)
        flags = []
        for name, value in {"INTRANET_HOST_WAIT": 0, **options}.items():
            flags += [
                "-s" if name.isupper() else "-a",
                f"{name}={json.dumps(value) if isinstance(value, dict) else value}",
            ]
        return self.command("crawl", spider, *flags)

    def crawl(self, *targets, **options):
        log = self.start(*targets, **options).finish()
        assert "Traceback" not in log and "Warning" not in log, log
        return log

    def read(self, query, *arguments):
        with closing(open_to_read(self.store)) as db:
            answer = query(db, *arguments)
            return answer if isinstance(answer, dict) else list(answer)

    def pages(self):
        return {record["url"]: record for record in self.read(records.pages)}

    def hosts(self):
        return {row["url"]: row for row in self.read(inventory.hosts)}

    def why(self, url):
        return self.read(why, url)

    def reason(self, url):
        return self.why(url)["reason"]

    def close(self):
        for run in self.runs:
            run.kill_group()
