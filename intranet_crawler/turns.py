"""Long work on the event loop, cut up so that other servers' pages are dealt with in between."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar

T = TypeVar("T")

LINKS_PER_TURN = 500  # a few hundredths of a second
_PAUSE_SECONDS = 0.002  # sleep(0) would give one round of the loop, and a page needs dozens


async def give_way() -> None:
    await asyncio.sleep(_PAUSE_SECONDS)


async def in_turns(links: Iterable[T]) -> AsyncIterator[T]:
    for number, link in enumerate(links, 1):
        yield link
        if number % LINKS_PER_TURN == 0:
            await give_way()
