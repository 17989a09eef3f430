"""The recipes' pretrained models, each a repository that is downloaded when a build first needs it."""

load("//third_party:conda_repository.bzl", "conda_prefix", "output_of")

_DOWNLOAD = """
import sys
from huggingface_hub import snapshot_download
snapshot_download(sys.argv[1], revision=sys.argv[2], local_dir=".", allow_patterns=["*.json", "*.txt", "model.safetensors"])
"""

_BUILD = """
package(default_visibility = ["//visibility:public"])
exports_files(["config.json"])
filegroup(name = "files", srcs = glob(["*.json", "*.txt", "*.safetensors"], allow_empty = True))
"""

def _pretrained_model_impl(repository_ctx):
    python = conda_prefix(repository_ctx, "torch_latest") + "/bin/python"
    repository_ctx.report_progress("Downloading " + repository_ctx.attr.model)
    output_of(repository_ctx, [python, "-I", "-c", _DOWNLOAD, repository_ctx.attr.model, repository_ctx.attr.revision])
    repository_ctx.file("BUILD.bazel", _BUILD)

_pretrained_model = repository_rule(
    implementation = _pretrained_model_impl,
    attrs = {
        "model": attr.string(mandatory = True, doc = "Its name on the Hugging Face Hub."),
        "revision": attr.string(mandatory = True),
    },
)

# buildifier: disable=unnamed-macro
def pretrained_repositories():
    """Declares @whittle_detr, @whittle_minilm and @whittle_whisper."""
    for name, model, revision in [
        ("whittle_detr", "facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"),
        ("whittle_minilm", "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
        ("whittle_whisper", "openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"),
    ]:
        _pretrained_model(name = name, model = model, revision = revision)

pretrained = module_extension(implementation = lambda _: pretrained_repositories())
