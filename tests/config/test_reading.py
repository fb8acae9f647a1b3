import pytest

from intranet_crawler.config.reading import ReadingConfig, archive_scope
from intranet_crawler.config.sites import Sites
from intranet_crawler.config.values import Values
from intranet_crawler.errors import ConfigError

DEFAULTS = {"INTRANET_READ_PROCESSES": 0, "INTRANET_OCR_TIMEOUT": 600, "INTRANET_ARCHIVES": 0}


def given(**settings):
    return Values(DEFAULTS | settings, {})


def test_a_site_has_the_last_word_on_ocr():
    sites = Sites({"a.test": {"ocr": "deu"}, "b.test": {"ocr": ""}})
    config = ReadingConfig.read(given(INTRANET_OCR="eng, chi_sim"), sites)
    assert [config.ocr_for(sites.options(f"http://{name}.test/")) for name in "abc"] == ["deu", "", "eng+chi_sim"]
    assert config.ocr_languages(sites) == {"eng", "chi_sim", "deu"}


def test_the_most_specific_pattern_decides_on_archives():
    sites = Sites({"a.test": {"archives": False}, "http://a.test/forms/": {"archives": True}})
    scope = archive_scope(given(INTRANET_ARCHIVES=1), sites)
    urls = ["http://a.test/x.zip", "http://a.test/forms/x.zip", "http://b.test/x.zip"]
    assert [scope.opens(url, None) for url in urls] == [False, True, True]


@pytest.mark.parametrize(("settings", "sites"), [({"INTRANET_OCR": "1"}, {}), ({}, {"a.test": {"ocr": "-l"}})])
def test_ocr_takes_languages(settings, sites):
    with pytest.raises(ConfigError, match=r"such as eng or eng\+chi_sim"):
        ReadingConfig.read(given(**settings), Sites(sites))


@pytest.mark.parametrize(("cores", "setting", "readers"), [(1, 0, 2), (3, 0, 3), (64, 0, 4), (64, 12, 12)])
def test_readers_follow_the_cores(cores, setting, readers, monkeypatch):
    monkeypatch.setattr("intranet_crawler.config.reading._cores", lambda: cores)
    assert ReadingConfig.read(given(INTRANET_READ_PROCESSES=setting), Sites({})).readers == readers
