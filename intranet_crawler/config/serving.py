"""The settings that `serve` goes by."""

from intranet_crawler.config.access import rules_of
from intranet_crawler.config.declaration import Settings
from intranet_crawler.config.settings import SETTINGS, Meaning, OpenSearch, Searching
from intranet_crawler.config.sites import Sites


class ServeConfig(Searching):
    """Making one raises ConfigError for any mistake."""

    store = SETTINGS["INTRANET_STORE"]
    site_table = SETTINGS["INTRANET_SITES"]
    exclude = SETTINGS["INTRANET_EXCLUDE"]
    log_days = SETTINGS["INTRANET_LOG_DAYS"]

    def __init__(self, given: Settings) -> None:
        super().__init__(given)
        self.check()
        self.rules = rules_of(Sites(self.site_table), self.exclude)

    @classmethod
    def uses(cls, name: str) -> bool:
        return any(setting.name == name for setting in (*cls.declared(), *Meaning.declared(), *OpenSearch.declared()))
