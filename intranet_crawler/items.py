"""The page record as item pipelines and feeds see it. docs/reference/output.md explains the fields."""

from functools import partial
from typing import Any

from scrapy import Field, Item


class OnDemand(partial[Any]):
    """Stands for a field's value until that is first read, which in most crawls is never."""


class PageItem(Item):
    url = Field()
    status = Field()
    content_type = Field()
    charset = Field()
    language = Field()
    title = Field()
    text = Field()
    main_text = Field()
    depth = Field()
    referrer = Field()
    fetched_at = Field()
    modified_at = Field()
    container = Field()
    content_hash = Field()
    access = Field()
    noarchive = Field()
    score = Field()
    tls = Field()
    links = Field()
    # Set by the store's pipeline, which runs last.
    positions = Field()
    duplicate_of = Field()
    published = Field()
    page_kind = Field()
    seq = Field()

    def __getitem__(self, key: str) -> Any:
        value = self._values[key]
        if isinstance(value, OnDemand):
            value = self._values[key] = value()
        return value

    def __repr__(self) -> str:
        # Scrapy logs whole items, and a page's text may be long or behind a login.
        return f"<PageItem {self.get('url')}>"
