"""Stops pip early on an unsupported system, and builds scrapyd-deploy's egg. The metadata is in pyproject.toml."""

import runpy
import sys
from tempfile import TemporaryDirectory

from setuptools import setup

runpy.run_path("intranet_crawler/system.py", run_name="__main__")

if "bdist_egg" in sys.argv:
    # Built elsewhere, so that the checkout stays clean and no deleted module lives on in the next egg.
    with TemporaryDirectory() as scratch:
        setup(options={"build": {"build_base": f"{scratch}/build"}, "egg_info": {"egg_base": scratch}})
else:
    setup()
