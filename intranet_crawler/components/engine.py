"""What Scrapy's engine has no public way to do."""

from typing import Any

from scrapy import Request
from scrapy.core.downloader.handlers import DownloadHandlers
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response
from twisted.python.failure import Failure


def wake(engine: ExecutionEngine) -> None:
    """Has the scheduler asked again now. Left alone, the engine asks every five seconds."""
    if engine.running and engine._slot:
        engine._slot.nextcall.schedule()


def is_closing(engine: ExecutionEngine) -> bool:
    """True from the moment that a signal or CLOSESPIDER_* asks for a stop."""
    return engine._slot is None or engine._slot.closing is not None


def loaded_handler(handlers: DownloadHandlers, scheme: str) -> object:
    return handlers._handlers.get(scheme)


def no_callback(response: Response, **cb_kwargs: Any) -> None:
    """Marks an answer that is the frontier's business alone, such as a 304 or a redirect."""


def skip_scraper_for_no_callback(engine: ExecutionEngine) -> None:
    """The scraper starts three tasks for a response, which is a seventh of the work for an unchanged page."""
    enqueue = engine.scraper.enqueue_scrape

    def enqueue_scrape(result: Response | Failure, request: Request) -> Any:
        answered = result.request if isinstance(result, Response) else None
        return None if answered and answered.callback is no_callback else enqueue(result, request)

    engine.scraper.enqueue_scrape = enqueue_scrape  # type: ignore[method-assign]
