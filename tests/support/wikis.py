"""Debian's MediaWiki and DokuWiki, behind PHP's own web server. Each article has been revised once."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from xml.sax.saxutils import escape

from tests.support.programs import lacking, require
from tests.support.serving import free_port, php_server, run
from tests.support.site import words

ARTICLES = {f"Topic{letter}": words(letter, 80) for letter in "abcdefgh"}
SUPERSEDED = "superseded"
USER, PASSWORD = "Reader", "nine-swans-on-a-lake"
_LONG_AGO = 1_700_000_000


def _installed(package):
    code = Path("/usr/share", package)
    if not code.exists():
        lacking(f"{package} is not installed: apt-get install --no-install-recommends {package} php-sqlite3")
    return require("php", "php-cli"), code


def _dump(pages):
    def revision(number, text):
        return (
            f"<revision><timestamp>2024-01-0{number}T00:00:00Z</timestamp>"
            f"<contributor><username>Owner</username></contributor><text>{escape(text)}</text></revision>"
        )

    entries = (
        f"<page><title>{title}</title>{''.join(revision(*each) for each in enumerate(texts, 1))}</page>"
        for title, texts in pages.items()
    )
    return f"<mediawiki>{''.join(entries)}</mediawiki>"


@contextmanager
def mediawiki(folder, *, private=False):
    """A category leads to the articles, and nothing to the page Orphan."""
    php, code = _installed("mediawiki")
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    settings = folder / "LocalSettings.php"
    environment = {**os.environ, "MW_CONFIG_FILE": str(settings)}
    options = ["--dbtype=sqlite", f"--dbpath={folder}", f"--confpath={folder}", f"--server={url}", "--scriptpath="]
    run(php, code / "maintenance/install.php", *options, f"--pass={PASSWORD}", "Staff wiki", "Owner")
    with settings.open("a") as file:
        file.write(f"$wgCacheDirectory = '{folder}/cache'; $wgPingback = false; $wgJobRunRate = 0;")
        file.write(f"$wgGroupPermissions['*']['read'] = {'false' if private else 'true'};")

    def maintain(script, *arguments, **options):
        run(php, code / f"maintenance/{script}.php", *arguments, env=environment, **options)

    pages = {title: [f"{SUPERSEDED} {text}", f"{text} [[Category:Rules]]"] for title, text in ARTICLES.items()}
    pages |= {"Category:Rules": ["What holds here."], "Orphan": [words("orphan")]}
    maintain("importDump", input=_dump(pages))
    maintain("edit", "Main Page", input="Start with [[Topica]].")
    maintain("createAndPromote", USER, PASSWORD)
    with php_server(port, code, env=environment):
        yield url


@contextmanager
def dokuwiki(folder, *, private=False):
    php, code = _installed("dokuwiki")
    root = shutil.copytree(code, folder / "www", ignore_dangling_symlinks=True)
    settings = shutil.copytree("/etc/dokuwiki", root / "conf", ignore=shutil.ignore_patterns("*.auth.php", "local.php"))
    (root / "inc/preload.php").unlink()  # Debian's, which names the machine's own wiki
    data = root / "data"
    for name in "attic cache index locks log media media_attic media_meta meta pages tmp".split():  # noqa: SIM905
        (data / name).mkdir(parents=True)
    (settings / "local.php").write_text(
        f"<?php $conf['savedir'] = '{data}'; $conf['useacl'] = 1; $conf['updatecheck'] = 0;"
    )
    (settings / "acl.auth.php").write_text(f"* @ALL {0 if private else 1}\n* @user 8\n")
    hashed = run(php, "-r", f"echo password_hash('{PASSWORD}', PASSWORD_DEFAULT);")
    (settings / "users.auth.php").write_text(f"{USER.lower()}:{hashed}:{USER}:reader@corp.example:user\n")

    def save(name, text, moment):
        page = data / f"pages/{name.lower()}.txt"
        page.write_text(text)
        os.utime(page, (moment, moment))

    save("start", " ".join(f"[[{title}]]" for title in ARTICLES), _LONG_AGO)
    for title, text in ARTICLES.items():
        name = title.lower()
        save(name, text, _LONG_AGO + 60)
        (data / f"attic/{name}.{_LONG_AGO}.txt").write_text(f"{SUPERSEDED} {text}")
        changes = (f"{moment}\t127.0.0.1\tE\t{name}\t\t\t\t0\n" for moment in (_LONG_AGO, _LONG_AGO + 60))
        (data / f"meta/{name}.changes").write_text("".join(changes))
    port = free_port()
    with php_server(port, root):
        yield f"http://127.0.0.1:{port}"
