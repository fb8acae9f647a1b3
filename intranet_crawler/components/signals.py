"""Whether anyone listens to a signal, which Scrapy's signal manager does not say."""

from pydispatch import dispatcher


def has_receivers(signal: object, sender: object) -> bool:
    return any(True for _ in dispatcher.getAllReceivers(sender, signal))
