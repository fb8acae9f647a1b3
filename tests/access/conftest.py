from tests.support.simulation import simulation

__all__ = ["simulation"]
