"""Whether anyone listens to a signal, which Scrapy's signal manager does not say."""

from typing import Any

from pydispatch import dispatcher
from scrapy.signalmanager import SignalManager

_ANY_SENDER = id(dispatcher.Any)


def has_receivers(signal: object, sender: object) -> bool:
    """As `dispatcher.getAllReceivers` finds them, but that raises and catches an error for each miss."""
    for sender_key in (id(sender), _ANY_SENDER):
        by_signal = dispatcher.connections.get(sender_key)
        if by_signal and (signal in by_signal or dispatcher.Any in by_signal):
            return True
    return False


def skip_unheard_signals(manager: SignalManager) -> None:
    """Five are sent for every download, and in most crawls nobody listens to them."""
    send = manager.send_catch_log

    def send_catch_log(signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        return send(signal, **kwargs) if has_receivers(signal, kwargs.get("sender", manager.sender)) else []

    manager.send_catch_log = send_catch_log  # type: ignore[method-assign]
