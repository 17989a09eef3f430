"""The pretrained models and the photos of the recipes and tests. Each is downloaded when a build first needs it."""

load("//third_party:conda_repository.bzl", "conda_prefix", "output_of")

_DOWNLOAD = """
import sys
from huggingface_hub import hf_hub_download
for file in sys.argv[3:]:
    hf_hub_download(sys.argv[1], file, revision=sys.argv[2], local_dir=".")
"""

_BUILD = """
package(default_visibility = ["//visibility:public"])
exports_files(%r)
filegroup(name = "files", srcs = %r)
"""

def _pretrained_model_impl(repository_ctx):
    python = conda_prefix(repository_ctx, "torch_latest") + "/bin/python"
    attr = repository_ctx.attr
    repository_ctx.report_progress("Downloading " + attr.model)
    output_of(repository_ctx, [python, "-I", "-c", _DOWNLOAD, attr.model, attr.revision] + attr.files)
    repository_ctx.file("BUILD.bazel", _BUILD % (attr.files, attr.files))

_pretrained_model = repository_rule(
    implementation = _pretrained_model_impl,
    attrs = {
        "files": attr.string_list(mandatory = True),
        "model": attr.string(mandatory = True, doc = "Its name on the Hugging Face Hub."),
        "revision": attr.string(mandatory = True),
    },
)

def _photo_impl(repository_ctx):
    python = conda_prefix(repository_ctx, "torch_latest") + "/bin/python"
    output_of(repository_ctx, [python, "-m", "pip", "install", "--no-deps", "--target=package", "scikit-image==0.25.2"])
    photos = ["astronaut.png", "chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg"]
    for photo in photos:
        repository_ctx.symlink("package/skimage/data/" + photo, photo)
    repository_ctx.file("BUILD.bazel", _BUILD % (photos, photos))

_photo = repository_rule(implementation = _photo_impl)

# buildifier: disable=unnamed-macro
def pretrained_repositories():
    """Declares a repository for each model, such as @whittle_minilm."""
    _photo(name = "whittle_photo")
    images = ["preprocessor_config.json"]
    text = ["special_tokens_map.json", "tokenizer.json", "tokenizer_config.json"]
    speech = text + ["generation_config.json", "preprocessor_config.json"]
    for name, model, revision, files in [
        ("whittle_detr", "facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", images),
        ("whittle_minilm", "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", text),
        ("whittle_mobilenet", "timm/mobilenetv2_100.ra_in1k", "5afa12513b048c79b9147a5d210e9bdc50035481", []),
        ("whittle_resnet", "timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf", []),
        ("whittle_smollm", "HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac", text + ["generation_config.json"]),
        ("whittle_whisper", "openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af", speech),
    ]:
        _pretrained_model(name = name, model = model, revision = revision, files = ["config.json", "model.safetensors"] + files)
    _pretrained_model(
        name = "whittle_minilm_onnx",
        files = ["onnx/model.onnx", "onnx/model_quantized.onnx"],
        model = "Xenova/all-MiniLM-L6-v2",
        revision = "751bff37182d3f1213fa05d7196b954e230abad9",
    )
    _pretrained_model(
        name = "whittle_piper",
        files = ["en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"],
        model = "rhasspy/piper-voices",
        revision = "787e2bde51f316fdd6727dbe37b765f37c766413",
    )

pretrained = module_extension(implementation = lambda _: pretrained_repositories())
