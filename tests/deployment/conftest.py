import shutil

import pytest

from tests.support.product import PROJECT


@pytest.fixture
def checkout(tmp_path):
    """A copy of what a build needs, so that a test can see what building leaves behind."""
    copy = tmp_path / "checkout"
    shutil.copytree(
        PROJECT / "intranet_crawler", copy / "intranet_crawler", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "setup.py", "scrapy.cfg", "README.md"):
        shutil.copy(PROJECT / name, copy)
    return copy
