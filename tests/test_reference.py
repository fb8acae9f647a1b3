"""No setting, site option or command goes undocumented."""

import pkgutil
import re

import pytest
import scrapy.commands

from intranet_crawler import commands, settings
from intranet_crawler.__main__ import COMMANDS
from intranet_crawler.config.settings import SECTIONS, SETTINGS
from tests.support.product import PROJECT
from tools import reference


@pytest.mark.parametrize("name", ["settings.md", "site-options.md", "commands.md"])
def test_the_page_is_up_to_date(name):
    path = reference.FOLDER / name
    assert path.read_text(encoding="utf-8") == reference.pages()[path], "run `make docs`"


def test_every_setting_that_the_code_or_the_docs_name_is_declared():
    files = [*PROJECT.glob("intranet_crawler/**/*.py"), *PROJECT.glob("docs/**/*.md"), PROJECT / "README.md"]
    named = {name for file in files for name in re.findall(r"\bINTRANET_[A-Z_]*[A-Z]\b", file.read_text())}
    assert named - SETTINGS.keys() == set()


def test_each_setting_is_declared_once_and_described():
    declared = [setting for section in SECTIONS for setting in section.declared()]
    assert len(declared) == len(SETTINGS)
    assert [setting.name for setting in declared if not setting.description] == []


def test_the_settings_module_has_our_defaults_and_leaves_scrapys_alone():
    assert (settings.INTRANET_STORE, settings.CONCURRENT_REQUESTS_PER_DOMAIN) == ("crawl.db", 2)
    assert not hasattr(settings, "DOWNLOAD_DELAY")


def test_every_command_of_ours_is_listed():
    def names_in(package):
        return {module.name for module in pkgutil.iter_modules(package.__path__) if not module.name.startswith("_")}

    assert names_in(commands) - names_in(scrapy.commands) <= set(COMMANDS)
