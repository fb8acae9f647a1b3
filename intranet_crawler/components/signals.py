"""Scrapy's signal manager, quick to see that nobody listens. Each page sends eight signals, and most go unheard."""

from typing import Any

from pydispatch import dispatcher
from scrapy.signalmanager import SignalManager


class QuickSignalManager(SignalManager):
    """Receivers are kept by the dispatcher, so those that connected through another manager are heard too."""

    def send_catch_log(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        return super().send_catch_log(signal, **kwargs) if self._is_heard(signal, kwargs) else []

    async def send_catch_log_async(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        return await super().send_catch_log_async(signal, **kwargs) if self._is_heard(signal, kwargs) else []

    def _is_heard(self, signal: Any, kwargs: dict[str, Any]) -> bool:
        for sender in (kwargs.get("sender", self.sender), dispatcher.Any):
            receivers = dispatcher.connections.get(id(sender), ())
            if signal in receivers or dispatcher.Any in receivers:
                return True
        return False
