"""The two things that Scrapy's engine has no public way to do."""

from scrapy.core.engine import ExecutionEngine


def wake(engine: ExecutionEngine) -> None:
    """Has the scheduler asked again now. Left alone, the engine asks every five seconds."""
    if engine.running and engine._slot:
        engine._slot.nextcall.schedule()


def is_closing(engine: ExecutionEngine) -> bool:
    """True from the moment that a signal or CLOSESPIDER_* asks for a stop."""
    return engine._slot is None or engine._slot.closing is not None
