"""Starts the campus, crawls it with the real commands, and shows what they found."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from demo import campus
from demo.servers import ADDRESS, ftp_server, web_server
from intranet_crawler.output.program import program_name

STORE = Path("demo.db")


def show(comment: str, *arguments: str) -> None:
    print(f"\n# {comment}\n$ {program_name()} {shlex.join(arguments)}", flush=True)
    command = [sys.executable, "-m", "intranet_crawler", *arguments, "-s", f"INTRANET_STORE={STORE}"]
    done = subprocess.run(command, env={**os.environ, "DEMO_PASSWORD": campus.PASSWORD}, check=False)
    if done.returncode:
        sys.exit(done.returncode)


def main() -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{STORE}{suffix}").unlink(missing_ok=True)
    with ExitStack() as running:
        sites = campus.portal, campus.laboratory, campus.printer, campus.personnel
        portal, laboratory, printer, personnel = (running.enter_context(web_server(site)) for site in sites)
        ports = portal, laboratory, printer, personnel, running.enter_context(ftp_server())
        login = {f"http://localhost:{personnel}": {"auth": "basic", "user": "indexer", "password_env": "DEMO_PASSWORD"}}
        show(
            "A small intranet is running on this machine. The crawler is told an address and some ports, and no URL.",
            *("crawl", "intranet", "-a", f"targets={ADDRESS}", "-a", "names=localhost"),
            *("-a", f"ports={','.join(map(str, ports))}"),
            *("-s", f"INTRANET_SITES={json.dumps(login)}"),
        )
    show("Nothing links to the laboratory, the printer or the FTP server. The sweep found them.", "hosts")
    show("Every URL ends with a reason.", "why", f"http://localhost:{portal}/drafts/budget")
    show("Reports for site owners.", "report", "broken")
    show("Simplified Chinese finds Traditional, and a GBK page that its server mislabels.", "search", "报销")
    show("Pages, documents and FTP files, with copies folded.", "search", "expense", "--limit", "4")
    show("A file attached to a mail has a record of its own.", "search", "hotel")
    print(f"\nTo open the web pages, run:\n  {program_name()} serve -s INTRANET_STORE={STORE}")


if __name__ == "__main__":
    main()
