"""Builds the runtime without the text of its errors; see runtime/core/format.h."""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_common")

_SETTING = str(Label("//tools/build:error_text"))

error_text_setting = rule(implementation = lambda _: [], build_setting = config.bool())

_drop_text = transition(implementation = lambda _settings, _attr: {_SETTING: False}, inputs = [], outputs = [_SETTING])

def _without_error_text_impl(ctx):
    return [cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps])]

without_error_text = rule(
    implementation = _without_error_text_impl,
    doc = "Stands for its deps, built without error text.",
    attrs = {"deps": attr.label_list(cfg = _drop_text, providers = [CcInfo])},
)
