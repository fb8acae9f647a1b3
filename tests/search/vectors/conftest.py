import json
from contextlib import ExitStack, closing

import pytest

from intranet_crawler.config.settings import Meaning
from intranet_crawler.search.index.reader import IndexReader
from intranet_crawler.search.vectors.models.embedder import Embedder
from intranet_crawler.search.vectors.models.local import LocalModel
from intranet_crawler.search.vectors.reader import VectorReader
from intranet_crawler.search.vectors.writer import VectorWriter
from intranet_crawler.store.vectors import VectorStore, path_of
from tests.support.models import MULTILINGUAL, SMALL_AS_ONNX, model_folder
from tests.support.site import Reply


class Recorded:
    """A real model that remembers what it was given."""

    def __init__(self, model):
        self.model, self.texts = model, []
        self.query_prefix, self.passage_prefix = model.query_prefix, model.passage_prefix

    def embed(self, texts):
        self.texts += texts
        return self.model.embed(texts)


@pytest.fixture(scope="session")
def multilingual():
    return LocalModel(model_folder(MULTILINGUAL))


@pytest.fixture(scope="session")
def small():
    return LocalModel(model_folder(SMALL_AS_ONNX))


@pytest.fixture
def follower(shelf):
    """Makes a writer of the shelf's vectors, and has the shelf search them with the same model."""
    with ExitStack() as stack:

        def follower(model, **given):
            settings = Meaning({"INTRANET_EMBEDDING_MODEL": "any", **given})
            path = path_of(shelf.path)
            path.parent.mkdir(exist_ok=True)
            vectors = stack.enter_context(closing(VectorStore.create(path, 0o640)))
            shelf.index = IndexReader(shelf.path, meaning=VectorReader(shelf.path, settings, Embedder(model)))
            return VectorWriter(shelf.db, vectors, settings, Embedder(model))

        yield follower


@pytest.fixture
def embed(follower, multilingual):
    """Brings the vectors up to date, and returns the passages that the model was given for that."""

    def embed(model=multilingual, **given):
        recorded = Recorded(model)
        Embedder(recorded).fingerprint()
        probes = list(recorded.texts)
        writer = follower(recorded, **given)
        while writer.step():
            pass
        return [text for text in recorded.texts if text not in probes]

    return embed


@pytest.fixture
def embedding_server(serve, small):
    """The small model over HTTP. It has a server's limits, and answers in no particular order."""

    def answer(hit):
        texts = json.loads(hit.body)["input"]
        if len(texts) > 8 or max(map(len, texts)) > 300:
            return Reply("too large", 500)
        data = [{"index": n, "embedding": vector} for n, vector in enumerate(small.embed(texts).tolist())]
        return Reply(json.dumps({"data": data[::-1]}), type="application/json")

    return serve({"/v1/embeddings": answer}, address="127.0.0.1")
