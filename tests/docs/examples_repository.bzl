"""The manual's BUILD files and sources, word for word, as a repository that the tests build."""

def _blocks(page):
    """Returns each fenced block's language and text."""
    return [block.split("\n", 1) for block in ("\n" + page).split("\n```")[1::2]]

def _examples_repository_impl(repository_ctx):
    repository_ctx.symlink(Label("//app:digits.ptl"), "app/digits.ptl")
    for package, pages in repository_ctx.attr.pages.items():
        build = []
        for page in pages:
            for language, text in _blocks(repository_ctx.read(Label(page))):
                if language == "starlark":
                    build.append(text)

                # A source names its file in its first line.
                if language in ("c", "cpp") and text.startswith("// "):
                    repository_ctx.file("%s/%s" % (package, text.split("\n")[0].removeprefix("// ")), text + "\n")
        build.append(repository_ctx.attr.additions.get(package, ""))
        names = [rest.split('"')[0] for rest in "\n".join(build).split('name = "')[1:]]
        build.append('filegroup(name = "examples", srcs = %r, testonly = True, visibility = ["//visibility:public"])' % names)
        repository_ctx.file(package + "/BUILD.bazel", "\n".join(build) + "\n")
    repository_ctx.file("BUILD.bazel")

_examples_repository = repository_rule(
    implementation = _examples_repository_impl,
    attrs = {
        "additions": attr.string_dict(doc = "By package, the targets that its pages take for granted."),
        "pages": attr.string_list_dict(doc = "By package."),
    },
)

def _aliases(targets):
    return "\n".join(['alias(name = "%s", actual = "%s")' % (name, Label(actual)) for name, actual in targets.items()])

# buildifier: disable=unnamed-macro
def examples_repository():
    """Declares @whittle_examples. Each of its packages has the target `examples`."""
    _examples_repository(
        name = "whittle_examples",
        pages = {
            "app": ["//:README.md", "//docs:api.md", "//docs:c-api.md", "//docs:compiler.md"],
            "caffe2": ["//docs:caffe2.md"],
            "compact": ["//docs:compact.md"],
            "custom": ["//docs:custom-operators.md"],
            "exporting": ["//docs:exporting.md"],
            "files": ["//docs:model-files.md"],
            "gates": ["//docs:size-gates.md"],
            "microcontrollers": ["//docs:microcontrollers.md"],
            "narrow": ["//docs:narrow-weights.md"],
            "onnx": ["//docs:onnx.md"],
            "optimizer": ["//docs:optimizer.md"],
            "rules": ["//docs:rules.md"],
            "speed": ["//docs:speed.md"],
        },
        additions = {
            "app": """
cc_binary(name = "threads", srcs = ["threads.cc"], deps = [":rt", "@whittle//runtime:threads"])
cc_binary(name = "compiled", srcs = ["compiled.c"], deps = [":digits"])
alias(name = "shared", actual = ":rt_shared")""",
            "caffe2": _aliases({net: "//tests/caffe2:samples/nchw/" + net for net in ["init_net.pb", "predict_net.pb"]}),
            "compact": _aliases({"net.pt2": "//tests/docs:net.pt2"}),
            "custom": _aliases({"net.pt2": "//tests/docs:scaled.pt2"}),
            "exporting": _aliases({"net.pt": "//tests/docs:net.pt"}),
            "files": _aliases({"net.ptl": "//tests/docs:net.ptl"}),
            "gates": _aliases({"app": "//tests/docs:runner", "app_full": "//catalog:full_runner"}),
            "microcontrollers": _aliases({"net.pt2": "//tests/docs:net.pt2"}),
            "narrow": _aliases({name: "//tests/docs:" + name for name in ["net.pt2", "photos.npy"]}),
            "onnx": _aliases({"net.onnx": "//tests/docs:net.onnx"}),
            "optimizer": _aliases({"net.pt2": "//tests/docs:net.pt2"}),
            "rules": _aliases({
                "classifier": "//tests/docs:net.ptl",
                "decoder.pt2": "//tests/optimizer:samples/scale.pt2",
                "detector.ptl": "//tests/docs:detector.ptl",
                "encoder.pt2": "//tests/docs:net.pt2",
            }) + """
genrule(name = "main", outs = ["camera.cc"], cmd = "echo 'int main() {}' >$@")""",
            "speed": _aliases({"net": "//tests/docs:net.ptl"}),
        },
    )

examples = module_extension(implementation = lambda _: examples_repository())
