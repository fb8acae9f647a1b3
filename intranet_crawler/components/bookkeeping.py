"""Scrapy's signals and statistics, less the work that nobody sees. Each is used several times for every page."""

from typing import Any

from pydispatch import dispatcher
from scrapy.signalmanager import SignalManager
from scrapy.statscollectors import MemoryStatsCollector


class QuickSignalManager(SignalManager):
    def send_catch_log(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        """Most signals have no receiver, and PyDispatcher is slow to find that out."""
        for sender in (kwargs.get("sender", self.sender), dispatcher.Any):
            receivers = dispatcher.connections.get(id(sender), ())
            if signal in receivers or dispatcher.Any in receivers:
                return super().send_catch_log(signal, **kwargs)
        return []


class QuickStatsCollector(MemoryStatsCollector):
    # Scrapy's own looks at every attribute that is read, to warn of a deprecated argument.
    __getattribute__ = object.__getattribute__
