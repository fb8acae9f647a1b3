"""`intranet-crawler`: the `scrapy` command with this project's settings, from any folder."""

import gc
import os
import sys
from importlib import import_module

from intranet_crawler import __version__

COMMANDS = ("crawl", "search", "serve", "hosts", "status", "why", "report", "export", "recrawl", "remove", "backup")
_HELP = """intranet-crawler {version}: finds the servers of an intranet, crawls them, and makes them searchable.

Start with a network that you are allowed to sweep, or with one site:
  intranet-crawler crawl intranet -a targets=192.0.2.0/24,https://wiki.corp.example/
  intranet-crawler serve

Commands:
{commands}

`intranet-crawler COMMAND --help` has a command's options. Scrapy's other commands, such as `settings`, work too."""


def main() -> None:
    if sys.argv[1:] == ["--version"]:
        print(f"intranet-crawler {__version__}")
    elif sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        print(_HELP.format(version=__version__, commands="\n".join(map(_described, COMMANDS))))
    else:
        os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "intranet_crawler.settings")
        _run_scrapy()


def _run_scrapy() -> None:
    gc.disable()  # importing makes a great many objects, and no garbage
    from scrapy.cmdline import execute

    gc.freeze()
    gc.enable()
    execute()


def _described(name: str) -> str:
    return f"  {name:<8} {import_module(f'intranet_crawler.commands.{name}').Command().short_desc()}"


if __name__ == "__main__":
    main()
