"""Which outcomes get another try. The frontier goes by this, and so does whoever holds back a request's errback."""

from intranet_crawler.frontier.messages import Broken, Exchange, Outcome
from intranet_crawler.frontier.pace import OVERLOADED

_WORTH_RETRYING = OVERLOADED | {408, 500}
_RETRIES_WHEN_ASKED_TO_WAIT = 5


def is_worth_retrying(outcome: Outcome) -> bool:
    return isinstance(outcome, Broken) or outcome.exchange.status in _WORTH_RETRYING


def allowed_retries(exchange: Exchange, retry_times: int) -> int:
    was_asked_to_wait = exchange.status == 429 or exchange.retry_after is not None
    if retry_times and was_asked_to_wait:
        return max(retry_times, _RETRIES_WHEN_ASKED_TO_WAIT)
    return retry_times
