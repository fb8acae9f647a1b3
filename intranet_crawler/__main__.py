"""`intranet-crawler`: the `scrapy` command with this project's settings, from any folder."""

import os
import sys

from scrapy.cmdline import execute

from intranet_crawler import __version__


def main() -> None:
    if sys.argv[1:] == ["--version"]:
        print(f"intranet-crawler {__version__}")
        return
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "intranet_crawler.settings")
    execute()


if __name__ == "__main__":
    main()
