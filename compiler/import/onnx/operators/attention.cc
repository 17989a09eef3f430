// ONNX's attention and ONNX Runtime's, on scaled_dot_product_attention.

#include <algorithm>
#include <cmath>
#include <vector>

#include "compiler/import/onnx/operators/families.h"
#include "compiler/import/onnx/support/windows.h"

namespace whittle::compiler::onnx {
namespace {

// From [batch, length, heads * width] to [batch, heads, length, width].
Term Heads(const Term& x, int64_t count) {
  if (count < 1) Damaged("it has no heads");
  return x.Unflatten(2, {count, -1}).Transpose(1, 2);
}

Term JoinedHeads(const Term& x) { return x.Transpose(1, 2).Flatten(2); }

Term After(const Term& past, const Term& x) {
  return past ? x.emitter().Cat({past, x}, 2) : x;
}

Term Attended(const NodeCall& c, const Term& query, const Term& key,
              const Term& value, const Term& mask, bool is_causal = false,
              bool shares_heads = false) {
  const Argument scale =
      c.Real("scale") != 0 ? Argument(c.Real("scale")) : std::nullopt;
  return query.Call(
      "aten::scaled_dot_product_attention",
      {key, value, mask, /*dropout_p=*/0.0, is_causal, scale, shares_heads});
}

// The other forms are left to ONNX's function.
void Attention(NodeCall& c) {
  const Operand& query = c.input(0);
  const Operand& mask = c.optional(3);
  const bool is_causal = c.Flag("is_causal");
  if (c.Wants(3) || c.has(6) || c.Real("softcap") != 0 ||
      c.Has("softmax_precision") || (is_causal && (mask || c.has(4))) ||
      c.input(2).type != query.type ||
      (mask && mask.type != query.type && mask.type != ElementType::kBool))
    return;
  const bool is_joined = query.rank() == 3;
  const Int length = c.input(1).Size(-2) + (c.has(4) ? c.input(4).Size(2) : 0);
  if (mask && c.version > 23 && Equal(mask.Size(-1), length).Is(0)) return;
  const auto heads = [&](int i, const char* count) {
    return is_joined ? Heads(c.input(i), c.Integer(count)) : c.input(i).term();
  };
  const Term key = After(c.optional(4), heads(1, "kv_num_heads"));
  const Term value = After(c.optional(5), heads(2, "kv_num_heads"));
  const bool shares_heads =
      is_joined ? c.Integer("q_num_heads") != c.Integer("kv_num_heads")
                : !query.Size(1).IsSame(c.input(1).Size(1));
  const Term y = Attended(c, heads(0, "q_num_heads"), key, value, mask,
                          is_causal, shares_heads);
  c.Return(is_joined ? JoinedHeads(y) : y, UnknownSizes(query.rank()));
  c.Return(key, UnknownSizes(4));
  c.Return(value, UnknownSizes(4));
}

// Which keys count, as [batch, 1, 1 or queries, keys]. ONNX Runtime takes a
// mask, each sample's end, or each sample's end and then each one's start.
Term VisibleKeys(const Operand& mask, const Int& batch, const Int& keys) {
  if (mask.rank() == 3) return mask.With("aten::gt", 0).Unsqueeze(1);
  if (mask.rank() == 2)
    return mask.With("aten::gt", 0).Unsqueeze(1).Unsqueeze(1);
  if (mask.rank() != 1)
    Unsupported("Whittle lacks its mask of rank ", mask.rank());
  const Term key = mask.emitter().Range(0, keys);
  const Term bounds = mask.Reshape({-1, batch, 1, 1, 1});
  const Term before_end = key.With("aten::lt", bounds.At(0, 0));
  if (mask.Size(0).IsSame(batch)) return before_end;
  const Term start = bounds.Call("aten::slice.Tensor", {0, 1}).Sum(0);
  return before_end.Call("aten::logical_and", {key.With("aten::ge", start)});
}

// What ONNX Runtime adds to the scores, or None.
Term ScoreOffsets(const NodeCall& c, const Operand& x, const Term& key,
                  const Operand& mask, const Term& bias) {
  Emitter& e = c.emitter;
  const Int keys = key.Size(2);
  Term offsets = bias;
  const auto hide = [&](const Term& visible, double amount) {
    const Term more =
        visible.Where(e.Full({}, 0, x.dtype()), e.Full({}, amount, x.dtype()));
    offsets = offsets ? offsets + more : more;
  };
  if (mask)
    hide(VisibleKeys(mask, x.Size(0), keys),
         c.Real("mask_filter_value", -10000));
  if (c.Flag("unidirectional"))
    hide(e.Range(0, keys).With("aten::le",
                               e.Range(keys - x.Size(1), keys).Unsqueeze(1)),
         -HUGE_VAL);
  return offsets;
}

// `projected` has the queries, the keys and the values side by side.
void SelfAttention(NodeCall& c, const Operand& x, const Term& projected,
                   const Operand& mask, const Operand& past, const Term& bias) {
  if (c.Flag("do_rotary") || c.Flag("past_present_share_buffer"))
    Unsupported("Whittle lacks its do_rotary and past_present_share_buffer");
  Ints widths = c.Integers("qkv_hidden_sizes");
  if (widths.empty()) widths.assign(3, FloorDiv(c.input(1).Size(1), 3));
  if (widths.size() != 3) Damaged("it needs three qkv_hidden_sizes");
  const auto part = [&](const Int& start, int i) {
    return Heads(projected.Narrow(2, start, widths[i]), c.Integer("num_heads"));
  };
  const Term key = After(past ? past.At(0, 0) : Term(), part(widths[0], 1));
  const Term value =
      After(past ? past.At(0, 1) : Term(), part(widths[0] + widths[1], 2));
  const Term y =
      Attended(c, part(0, 0), key, value, ScoreOffsets(c, x, key, mask, bias));
  c.ReturnOperand(
      {JoinedHeads(y), x.type, Ints{x.Size(0), x.Size(1), widths[2]}});
  if (c.Wants(1))
    c.ReturnOperand({c.emitter.Call("aten::stack", {std::vector{key, value}}),
                     x.type, UnknownSizes(5)});
}

void FusedAttention(NodeCall& c) {
  const Operand& x = c.input(0);
  SelfAttention(
      c, x, x.Call("aten::linear", {c.input(1).Transpose(0, 1), c.optional(2)}),
      c.optional(3), c.optional(4), c.optional(5));
}

void QuantizedAttention(NodeCall& c) {
  const Operand x = Dequantized(c.input(0), {c.input(3), c.optional(6)});
  const Operand weight =
      Dequantized(c.input(1), {c.input(4), c.optional(7), 1});
  SelfAttention(c, x, Multiplied(x, weight) + c.input(2), c.optional(5),
                c.optional(8), {});
}

void MultiHeadAttention(NodeCall& c) {
  const Operand& query = c.input(0);
  if (!c.has(1) || !c.has(2) || c.has(8) || c.Wants(3))
    Unsupported(
        "Whittle has it for a query, a key and a value that are apart, without "
        "a shared cache");
  const int64_t count = c.Integer("num_heads");
  // Keys and values that are in heads already have had their bias.
  const auto heads = [&](int i) {
    const Operand& x = c.input(i);
    if (x.HasRank(4)) return Term(x);
    return Heads(c.has(3)
                     ? x + c.input(3).Narrow(0, i * query.Size(2), x.Size(2))
                     : x.term(),
                 count);
  };
  const Term key = After(c.optional(6), heads(1));
  const Term value = After(c.optional(7), heads(2));
  const Term y =
      Attended(c, heads(0), key, value,
               ScoreOffsets(c, query, key, c.optional(4), c.optional(5)));
  const Int width = c.input(2).Size(-1) * (c.input(2).HasRank(4) ? count : 1);
  c.ReturnOperand(
      {JoinedHeads(y), query.type, Ints{query.Size(0), query.Size(1), width}});
  c.ReturnOperand({key, query.type, UnknownSizes(4)});
  c.ReturnOperand({value, query.type, UnknownSizes(4)});
}

// Turns pairs of each head's first elements by their position's angles. `x` is
// [batch, heads, length, width], and `positions` is [batch or 1, length].
Term Rotated(const Term& x, const Term& positions, const Operand& cosines,
             const Operand& sines, const Int& pairs, bool interleaves) {
  Emitter& e = x.emitter();
  const auto picked = [&](const Operand& table) {
    return table.Narrow(1, 0, pairs)
        .Call("aten::embedding", {positions})
        .Unsqueeze(1);
  };
  const Term cosine = picked(cosines);
  const Term sine = picked(sines);
  const int side = interleaves ? -1 : -2;
  const Term both =
      x.Narrow(3, 0, 2 * pairs)
          .Unflatten(3, interleaves ? Ints{pairs, 2} : Ints{2, pairs});
  const Term a = both.At(side, 0);
  const Term b = both.At(side, 1);
  const std::vector turned = {a * cosine - b * sine, a * sine + b * cosine};
  return e.Cat({e.Call("aten::stack", {turned, side}).Flatten(3),
                x.Call("aten::slice.Tensor", {3, 2 * pairs})},
               3);
}

void RotaryEmbedding(NodeCall& c) {
  const Operand& x = c.input(0);
  const Operand& given = c.input(1);
  const int64_t turned = c.Integer("rotary_embedding_dim");
  const Int pairs = turned > 0 ? turned / 2 : c.input(2).Size(1);
  const bool is_joined = x.rank() == 3;
  const Term heads = !is_joined ? x.term()
                     : turned > 0
                         ? Heads(x, c.Integer("num_heads"))
                         : x.Unflatten(2, {-1, 2 * pairs}).Transpose(1, 2);
  // A single number is the first position.
  const Term positions =
      given.rank() == 2
          ? given.term()
          : c.emitter.Range(0, x.Size(is_joined ? 1 : 2)).Unsqueeze(0) + given;
  const Term y = Rotated(heads, positions, c.input(2), c.input(3), pairs,
                         c.Flag("interleaved"));
  c.ReturnOperand({is_joined ? JoinedHeads(y) : y, x.type, x.shape});
}

// Causal attention whose new keys and values go into a cache, each sample's at
// its own place.
void GroupQueryAttention(NodeCall& c) {
  enum Input {
    kPastKey = 3,
    kPastValue,
    kLastKey,
    kLength,
    kCosines,
    kSines,
    kOthers
  };
  const bool has_others = std::any_of(
      c.inputs.begin() + std::min<int64_t>(kOthers, std::ssize(c.inputs)),
      c.inputs.end(), [](const Operand& input) { return bool{input}; });
  if (has_others || c.Wants(3) || c.Real("softcap") != 0 ||
      c.Integer("smooth_softmax") == 1)
    Unsupported(
        "Whittle has it without softcap, smooth_softmax, the inputs after "
        "sin_cache and the fourth output");
  Emitter& e = c.emitter;
  const Operand& x = c.input(0);
  const int64_t count = c.Integer("num_heads");
  const int64_t shared = c.Integer("kv_num_heads");
  if (shared < 1 || shared > count || count > INT32_MAX)
    Damaged("its numbers of heads do not fit each other");
  const int64_t packed = c.has(1) ? count : count + 2 * shared;
  const Int width = FloorDiv(x.Size(2), packed);
  const Term all = Heads(x, packed);
  const auto part = [&](int i) {
    return c.has(1) ? Heads(c.input(i), shared)
                    : all.Narrow(1, count + (i - 1) * shared, shared);
  };
  const Term positions =
      (c.input(kLastKey).To(DType::kInt64).Reshape({-1, 1}) - (x.Size(1) - 1))
          .Clamp(0, std::nullopt) +
      e.Range(0, x.Size(1));
  const auto rotated = [&](const Term& heads) {
    if (!c.Flag("do_rotary")) return heads;
    return Rotated(heads, positions, c.input(kCosines), c.input(kSines),
                   c.input(kCosines).Size(1), c.Flag("rotary_interleaved"));
  };
  const Int kept = c.has(kPastKey) ? c.input(kPastKey).Size(2) : 0;
  const Ints shape = {x.Size(0), shared, Max(c.input(kLength).ToInt(), kept),
                      width};
  const Term places = positions.Unsqueeze(1).Unsqueeze(3);
  const auto cached = [&](const Operand& past, const Term& fresh) {
    const Term room = past ? Padded(past, {0, 0}, {shape[2] - kept, 0})
                           : e.Full(shape, 0, x.dtype());
    return room.Call("aten::scatter.src",
                     {2, places.Call("aten::expand_as", {fresh}), fresh});
  };
  const Term key = cached(c.optional(kPastKey), rotated(part(1)));
  const Term value = cached(c.optional(kPastValue), part(2));
  const Term age = places - e.Range(0, shape[2]);
  Term visible = age.With("aten::ge", 0);
  if (const int64_t window = c.Integer("local_window_size"); window > 0)
    visible = visible.Call("aten::logical_and", {age.With("aten::lt", window)});
  const Term y =
      Attended(c, rotated(all.Narrow(1, 0, count)), key, value, visible,
               /*is_causal=*/false, /*shares_heads=*/shared != count);
  c.outputs = {
      {JoinedHeads(y), x.type, Ints{x.Size(0), x.Size(1), width * count}},
      {key, x.type, shape},
      {value, x.type, shape}};
}

constexpr Handler kHandlers[] = {
    {"Attention", Attention},
    {"com.microsoft.Attention", FusedAttention},
    {"com.microsoft.GroupQueryAttention", GroupQueryAttention},
    {"com.microsoft.MultiHeadAttention", MultiHeadAttention},
    {"com.microsoft.QAttention", QuantizedAttention},
    {"com.microsoft.RotaryEmbedding", RotaryEmbedding},
};

}  // namespace

Handlers AttentionHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx
