"""The model that the settings name."""

import logging

from intranet_crawler.config.settings import Meaning
from intranet_crawler.errors import ConfigError
from intranet_crawler.search.vectors.models import files
from intranet_crawler.search.vectors.models.embedder import Embedder, Model, ModelUnavailableError
from intranet_crawler.search.vectors.models.remote import RemoteModel

logger = logging.getLogger(__name__)

_QUERY_TIMEOUT = 3  # seconds; a search then goes on by words


def load(settings: Meaning, *, threads: int = 1, timeout: float = _QUERY_TIMEOUT) -> Embedder:
    assert settings.model
    model: Model
    if settings.url:
        model = RemoteModel(settings.url, settings, timeout)
    else:
        from intranet_crawler.search.vectors.models.local import LocalModel

        model = LocalModel(files.folder_of(settings.model), threads)
    return Embedder(model, settings.query_prefix, settings.passage_prefix)


def load_and_try(settings: Meaning) -> Embedder:
    """For the start of a run, which a missing model stops, and a server that is merely down does not."""
    embedder = load(settings)
    try:
        embedder.fingerprint()
    except ModelUnavailableError as error:
        if error.is_mistake:
            raise ConfigError(str(error)) from None
        logger.warning("Search is by words alone for now: %s", error)
    return embedder
