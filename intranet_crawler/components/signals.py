"""Scrapy's signals, of which seven are sent for every page and most have no receiver."""

from typing import Any

from pydispatch import dispatcher
from scrapy.signalmanager import SignalManager


def has_receivers(signal: object, sender: object) -> bool:
    for each in (sender, dispatcher.Any):
        connected = dispatcher.connections.get(id(each), ())
        if signal in connected or dispatcher.Any in connected:
            return True
    return False


class QuickSignalManager(SignalManager):
    def send_catch_log(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        """PyDispatcher is slow to find out that nobody listens."""
        if has_receivers(signal, kwargs.get("sender", self.sender)):
            return super().send_catch_log(signal, **kwargs)
        return []
