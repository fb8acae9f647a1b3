"""`intranet-crawler`: the `scrapy` command with this project's settings, from any folder."""

import os

from scrapy.cmdline import execute


def main() -> None:
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "intranet_crawler.settings")
    execute()


if __name__ == "__main__":
    main()
