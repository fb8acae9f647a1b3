"""The real embedding models that the tests use. To download them: python -m tests.support.models"""

from intranet_crawler.search.vectors.models import files
from tests.support.programs import lacking

MULTILINGUAL = files.SUGGESTED_MODEL
# One English model, as safetensors and as its published ONNX file.
SMALL = "sentence-transformers/all-MiniLM-L6-v2"
SMALL_AS_ONNX = "Xenova/all-MiniLM-L6-v2"


def model_folder(name):
    """Without the model the test is skipped, or fails in CI."""
    return files.cached(name) or lacking(f"{name} is not in the cache: python -m tests.support.models")


if __name__ == "__main__":
    for name in (MULTILINGUAL, SMALL, SMALL_AS_ONNX):
        files.folder_of(name)
