"""How the user can start this program again."""

import shlex
import shutil
import sys
from pathlib import Path


def program_name() -> str:
    """With its folder where that is not on PATH, as after `make crawl`."""
    name = "scrapy" if Path(sys.argv[0]).name == "scrapy" else "intranet-crawler"
    script = Path(sys.executable).with_name(name)
    if shutil.which(name) == str(script) or not script.exists():
        return name
    return shlex.quote(str(script.relative_to(Path.cwd()) if script.is_relative_to(Path.cwd()) else script))
