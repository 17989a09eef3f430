"""The one list of the optimizer's passes. Their table in C++, their flags and their rule attributes come from it."""

# A pass runs only when those of all earlier stages have nothing left to do. Batch norms wait for all that can be known
# about ranks. A clamp ends the steps that can be folded into a layer, so it is fused after them. Quantized
# layers come before the fusions of float layers, which would report them as skipped.
_REPEATED_STAGES = [
    [
        ("freeze", "Make constants of the attributes that never change"),
        ("unpack_fake_quantize", "Turn fake quantization into quantize and dequantize"),
        ("fold_constants", "Compute what depends only on constants"),
        ("remove_dead_branches", "Remove branches and loops that cannot run"),
        ("remove_dropout", "Remove dropout that is switched off"),
        ("unpack_layers", "Turn prepacked layers and products into plain layers"),
        ("find_integer_weights", "Dequantize weights that are stored as integers in one step, and pack those of 4 bits"),
        ("remove_dead_code", "Remove what nothing uses"),
        ("update_in_place", "Write to a buffer in place, where a decomposed export copies it"),
    ],
    [
        ("simplify", "Remove needless tuples, lists and repeated checks"),
        ("remove_identities", "Remove casts and views that change nothing"),
        ("share_subexpressions", "Compute equal expressions once"),
    ],
    [("keep_integers", "Leave quantized tensors as integers between layers")],
    [("fuse_quantized", "Put quantized layers and additions on integer kernels")],
    [("recompose_products", "Recognise matmul and attention's softmax in a decomposed export")],
    [
        ("fuse_activations", "Recognise GELU, SiLU, Mish and hardswish where they are spelled out"),
        ("fuse_norms", "Recognise layer norm and RMS norm where they are spelled out"),
        ("fuse_attention", "Fuse the products, scale, mask and softmax of attention"),
        ("fuse_rotary", "Recognise rotary embeddings"),
    ],
    [("fuse_cached_attention", "Let attention read only the filled part of a cache, and share grouped heads")],
    [("require_batch", "Refuse an input without a batch at once, if the batch norms would refuse it later")],
    [
        ("fuse_bn", "Fold batch norms into convolutions and linear layers"),
        ("fuse_mul_add", "Fuse multiplications and additions of constants"),
    ],
    [("split_by_rank", "Test an input's rank once, and not at every folded batch norm")],
    [("fuse_conv_relu", "Fuse relu and clamps into layers and additions")],
]

# The fusions do not know packed layers, so each of these runs once, at the end.
_FINAL_PASSES = [
    ("pack_narrow_layers", "Let linear layers and embeddings use 16-bit and integer weights as they are stored"),
    ("pack_layers", "Pack weights, put channels last and fuse additions, activations, gates and concatenations into layers"),
    ("share_weights", "Store equal weights once"),
    ("plan_growth", "Let the memory plan leave room for a length that grows"),
    ("mark_replayable", "Let the runtime replay the kernel calls of methods"),
]

_STAGES = _REPEATED_STAGES + [_FINAL_PASSES]

# Each pass's summary, by name.
PASSES = {name: summary for stage in _STAGES for name, summary in stage}

_TEMPLATE = """// Generated from compiler/passes/passes.bzl.
#include "compiler/passes/pipeline.h"

namespace whittle::compiler {

%s

std::span<const Pass> AllPasses() {
  static constexpr Pass kPasses[] = {
%s
  };
  return kPasses;
}

}  // namespace whittle::compiler
"""

def _function(name):
    return name.title().replace("_", "")

def _pass_table_impl(ctx):
    source = ctx.actions.declare_file(ctx.label.name + ".cc")
    ctx.actions.write(source, _TEMPLATE % (
        "\n".join(["bool %s(PassContext& context);" % _function(name) for name in PASSES]),
        "\n".join([
            '      {"%s", "%s", %d, %s},' % (name, summary, number, _function(name))
            for number, stage in enumerate(_STAGES)
            for name, summary in stage
        ]),
    ))
    return [DefaultInfo(files = depset([source]))]

pass_table = rule(
    implementation = _pass_table_impl,
    doc = "Defines AllPasses(). The pass `fuse_bn` is the function FuseBn.",
)
