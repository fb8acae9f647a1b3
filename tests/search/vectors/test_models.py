import json
import os
import subprocess
import sys

import numpy as np
import pytest
import tokenizers

from intranet_crawler.config.settings import Meaning
from intranet_crawler.errors import ConfigError
from intranet_crawler.search.vectors import meaning_settings
from intranet_crawler.search.vectors.models.embedder import Embedder, is_same_model
from intranet_crawler.search.vectors.models.loading import load, load_and_try
from intranet_crawler.search.vectors.models.local import LocalModel
from tests.search.vectors.conftest import Recorded
from tests.support.models import MULTILINGUAL, SMALL, model_folder
from tests.support.site import Reply, moved

TEXTS = ["Salaries rise in May.", "Ça coûte 1 250 €, naïve café", "the shed " * 400]


def settings(model, **more):
    given = {f"INTRANET_EMBEDDING_{name.upper()}": value for name, value in more.items()}
    return Meaning({"INTRANET_EMBEDDING_MODEL": str(model), **given})


def copy_of(name, folder, changes):
    """With other contents for some files, or None to leave one out."""
    source = model_folder(name)
    for path in filter(lambda path: path.is_file(), source.rglob("*")):
        relative = str(path.relative_to(source))
        (folder / relative).parent.mkdir(exist_ok=True)
        if relative not in changes:
            (folder / relative).symlink_to(path)
    for relative, content in changes.items():
        if content is not None:
            (folder / relative).write_text(content)
    return folder


def test_our_graph_agrees_with_the_published_one(small):
    ours, published = Embedder(LocalModel(model_folder(SMALL))), Embedder(small)
    assert (ours.passages(TEXTS[:2]) * published.passages(TEXTS[:2])).sum(axis=1).min() > 0.96


def test_the_light_tokenizer_gives_the_published_tokens(multilingual):
    published = tokenizers.Tokenizer.from_file(model_folder(MULTILINGUAL) / "tokenizer.json").compile()
    for text in [*TEXTS, "员工请假\n三楼 𠀀 ＡＢＣ Привет"]:
        assert multilingual._tokenize(text) == published.encode(text, truncation=tokenizers.Truncation(512)).ids


def test_a_fingerprint_tells_models_of_one_size_apart(multilingual, small):
    assert is_same_model(Embedder(small).fingerprint(), Embedder(small).fingerprint())
    assert not is_same_model(Embedder(small).fingerprint(), Embedder(multilingual).fingerprint())


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model.safetensors": None}, "no ONNX file and no model.safetensors"),
        ({"model.safetensors": "version https://git-lfs.github.com/spec/v1"}, "download it again"),
        ({"model.onnx": "half a file"}, "download it again"),
        ({"tokenizer.json": None}, "cannot be used"),
        ({"config.json": '{"model_type": "mpnet"}'}, "type mpnet needs an ONNX file"),
        ({"1_Pooling/config.json": '{"pooling_mode_max_tokens": true}'}, "max pooling"),
        ({"modules.json": '[{"type": "sentence_transformers.models.Dense"}]'}, "Dense module"),
    ],
)
def test_a_model_that_cannot_run_is_refused(tmp_path, changes, cause):
    with pytest.raises(ConfigError, match=f"INTRANET_EMBEDDING_MODEL.*{cause}"):
        load(settings(copy_of(SMALL, tmp_path, changes)))


def test_prompts_come_from_the_model_unless_they_are_set(tmp_path):
    prompts = json.dumps({"prompts": {"query": "query: ", "document": "passage: "}})
    folder = copy_of(SMALL, tmp_path, {"config_sentence_transformers.json": prompts})
    model = Recorded(LocalModel(folder))
    Embedder(model).query("leave")
    Embedder(model).passages(["pay"])
    Embedder(model, query_prefix="find: ").query("leave")
    assert {"query: leave", "passage: pay", "find: leave"} <= set(model.texts)


def test_the_hub_is_asked_only_for_a_name_that_is_not_in_the_cache(serve):
    hub = serve({})
    model_folder(SMALL)

    def load_by(name):
        code = f"from intranet_crawler.search.vectors.models.files import folder_of; folder_of({name!r})"
        environment = os.environ | {"HF_ENDPOINT": hub.url, "NO_PROXY": "*", "no_proxy": "*"}
        return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True).stderr

    assert load_by(SMALL) == ""
    assert "is not a folder; give" in load_by("/opt/models/missing")
    assert hub.hits == []
    assert "hf download nobody/nothing --local-dir" in load_by("nobody/nothing")


def test_telemetry_is_off_before_the_libraries_load():
    code = """if True:
        import os, sys
        import intranet_crawler.search.vectors
        print(os.environ["ORT_DISABLE_TELEMETRY"], os.environ["HF_HUB_DISABLE_TELEMETRY"])
        print({"onnxruntime", "huggingface_hub", "numpy"} & sys.modules.keys())"""
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0", "HF_HUB_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == "1 1\nset()\n"


@pytest.mark.parametrize("path", ["", "/v1/", "/v1/embeddings"])
def test_a_server_gets_less_until_it_accepts(embedding_server, small, monkeypatch, path):
    monkeypatch.setenv("KEY", "s3cret")
    texts = [f"Room {n}" for n in range(20)]
    remote = load(settings("mini", url=embedding_server.url + path, key_env="KEY"))
    vectors = remote.passages([*texts, "the shed " * 100])
    assert np.allclose(vectors[:20], Embedder(small).passages(texts), atol=1e-5)
    assert vectors[20] @ remote.query("the shed") > 0.5
    assert embedding_server.hits[0].headers["authorization"] == "Bearer s3cret"


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (Reply(status=401), "KEY_ENV"),
        (Reply(status=404), "has INTRANET_EMBEDDING_MODEL"),
        (Reply("<html>"), "a vector for each text"),
        (Reply('{"data": [{"embedding": [1]}, {"embedding": [1, 2]}]}'), "a vector for each text"),
        (moved("/elsewhere", 307), "answered 307"),
    ],
)
def test_a_server_that_refuses_stops_the_run(serve, reply, advice):
    server = serve({"*": reply})
    with pytest.raises(ConfigError, match=advice):
        load_and_try(settings("mini", url=server.url))
    assert set(server.paths) == {"/v1/embeddings"}


def test_a_server_that_is_down_does_not(serve, caplog):
    load_and_try(settings("mini", url=serve({"*": Reply(status=503)}).url))
    assert "by words alone" in caplog.text


def test_a_server_needs_a_models_name():
    with pytest.raises(ConfigError, match="needs INTRANET_EMBEDDING_MODEL"):
        meaning_settings({"INTRANET_EMBEDDING_URL": "http://127.0.0.1:1"})
