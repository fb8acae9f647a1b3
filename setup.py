"""Only for scrapyd-deploy, which builds its egg by running this file. The metadata is in pyproject.toml."""

import sys
from tempfile import TemporaryDirectory

from setuptools import setup

if "bdist_egg" in sys.argv:
    # Built elsewhere, so that the checkout stays clean and no deleted module lives on in the next egg.
    with TemporaryDirectory() as scratch:
        setup(options={"build": {"build_base": f"{scratch}/build"}, "egg_info": {"egg_base": scratch}})
else:
    setup()
