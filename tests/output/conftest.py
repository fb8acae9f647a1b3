from tests.commands.fixtures import store

__all__ = ["store"]
