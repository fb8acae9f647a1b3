"""`--user`, which `why` and `search` share."""

from scrapy.settings import Settings

from intranet_crawler.access.permission import Viewer
from intranet_crawler.errors import ConfigError


def viewer_named(settings: Settings, name: str) -> Viewer:
    """With the groups and SIDs that the directory gives them now."""
    from intranet_crawler.web.sign_in import look_up

    viewer = look_up(settings, name)
    if viewer is None:
        raise ConfigError(f"--user {name}: the directory has no such account, or it is disabled")
    return viewer
