"""A signal is skipped only where nobody would hear it."""

import pytest
from pydispatch import dispatcher
from scrapy.signalmanager import SignalManager

from intranet_crawler.components.signals import skip_unheard_signals

SIGNAL, SENDER = object(), object()


@pytest.mark.parametrize("sender", [SENDER, dispatcher.Any])
@pytest.mark.parametrize("signal", [SIGNAL, dispatcher.Any])
def test_a_receiver_is_called_however_and_whenever_it_was_connected(signal, sender):
    manager = SignalManager(SENDER)
    skip_unheard_signals(manager)
    assert manager.send_catch_log(SIGNAL, word="unheard") == []

    def receiver(word):
        return word

    dispatcher.connect(receiver, signal, sender)
    try:
        assert manager.send_catch_log(SIGNAL, word="heard") == [(receiver, "heard")]
    finally:
        dispatcher.disconnect(receiver, signal, sender)
