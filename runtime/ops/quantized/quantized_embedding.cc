// Embeddings and embedding bags with 8, 4 or 2-bit tables.

#include "runtime/kernels/quantized/quantized_embedding.h"

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/packed_weights.h"

#define WHITTLE_PACKED_TABLE \
  WHITTLE_QUANTIZED_CLASS("EmbeddingPackedParamsBase")

namespace whittle::ops {
namespace {

using kernels::QuantizedEmbeddingParams;

WHITTLE_ARGUMENTS(kWeight, kIndices);

bool CheckTable(OperatorCall& call, const Tensor* table) {
  return call.Check(
      table != nullptr && table->rank() == 2 && table->dtype == DType::kUInt8 &&
          Scales(table).scales != nullptr && Scales(table).axis == 0,
      "the table must be a quint8 or quint4x2 matrix with a "
      "scale for each row");
}

// The first argument: an object, or a matrix whose rows end in their scaling.
Tensor* ReadTable(OperatorCall& call, int bits,
                  QuantizedEmbeddingParams& params) {
  Tensor* table = call.tensor(kWeight);
  int64_t scaling_bytes = bits == 8 ? 8 : 4;
  if (table != nullptr && !table->is_quantized()) {
    call.Check(table->dtype == DType::kUInt8 && table->rank() == 2 &&
                   table->sizes[1] >= scaling_bytes,
               "the table must be a uint8 matrix of packed rows");
  } else {
    table = call.arg(kWeight)[0][1][0].tensor();
    if (!CheckClass(call, call.arg(kWeight), WHITTLE_PACKED_TABLE) ||
        !CheckTable(call, table))
      return nullptr;
    call.Check(
        (table->quantization.type == QuantizedType::kUInt8) == (bits == 8),
        "the table does not have {}-bit elements", bits);
    scaling_bytes = 0;
  }
  params.bits = bits;
  params.rows = table->sizes[0];
  params.row_bytes = table->sizes[1];
  params.width = (params.row_bytes - scaling_bytes) * (8 / bits);
  return table;
}

Tensor* DenseIntegers(OperatorCall& call, Tensor* tensor, int32_t& bytes) {
  if (tensor == nullptr) return nullptr;
  if (tensor->dtype != DType::kInt32)
    CheckPlain(call, tensor, DType::kInt64, "indices and offsets");
  bytes = ElementSize(tensor->dtype);
  return Contiguous(call, tensor);
}

struct Bags {
  Dims sizes;
  int64_t bag_size = 1;  // Where there are no offsets.
  Tensor* offsets = nullptr;
  Tensor* weights = nullptr;
  Tensor* mapping = nullptr;
};

void ReturnSums(OperatorCall& call, int bits, Bags bags) {
  QuantizedEmbeddingParams params = {};
  Tensor* const table = ReadTable(call, bits, params);
  if (!call.ok()) return;
  const Scales scales(table);
  params.scheme = scales.scheme;
  params.index_count = call.tensor(kIndices)->numel();
  params.bags = bags.sizes.Product();
  params.bag_size = bags.bag_size;
  if (bags.offsets != nullptr) params.offset_count = bags.offsets->numel();
  if (bags.mapping != nullptr) params.mapping_count = bags.mapping->numel();
  Tensor* const indices =
      DenseIntegers(call, call.tensor(kIndices), params.index_bytes);
  Tensor* const offsets =
      DenseIntegers(call, bags.offsets, params.offset_bytes);
  bags.sizes.Append(params.width);
  Tensor* const out = call.NewTensor(DType::kFloat32, bags.sizes);
  call.Launch(
      kernels::kQuantizedEmbedding, DType::kFloat32, params, {out},
      {Contiguous(call, table), indices, scales.scales, scales.zero_points,
       offsets, Contiguous(call, bags.weights), Contiguous(call, bags.mapping)},
      "an index or an offset is out of range");
  call.Return(out);
}

// PyTorch's quantized bags are sums, whatever their mode.
void ReturnBags(OperatorCall& call, int bits) {
  WHITTLE_ARGUMENTS(kWeight, kIndices, kOffsets, kScaleGradByFreq, kMode,
                    kPrunedWeights, kPerSampleWeights,
                    kCompressedIndicesMapping, kIncludeLastOffset);
  const Dims& indices = call.tensor(kIndices)->sizes;
  Bags bags = {{indices[0]},
               indices[1],
               call.tensor(kOffsets),
               call.tensor(kPerSampleWeights)};
  call.Check(indices.rank() == (bags.offsets != nullptr ? 1 : 2),
             "the indices must be a vector with offsets, or a matrix without");
  if (bags.offsets != nullptr)
    bags.sizes[0] =
        bags.offsets->numel() - (call.flag(kIncludeLastOffset) ? 1 : 0);
  CheckPlain(call, bags.weights, DType::kFloat32, "per_sample_weights");
  call.Check(
      bags.weights == nullptr || bags.weights->numel() == indices.Product(),
      "per_sample_weights must have shape {}", indices);
  // A mapping of one element stands for a table that was not pruned.
  if (call.flag(kPrunedWeights) && call.given(kCompressedIndicesMapping) &&
      call.tensor(kCompressedIndicesMapping)->numel() != 1)
    bags.mapping = call.tensor(kCompressedIndicesMapping);
  CheckPlain(call, bags.mapping, DType::kInt32, "compressed_indices_mapping");
  ReturnSums(call, bits, bags);
}

}  // namespace

// The state is a version, and lists of tensors, floats and ints. The one tensor
// is the table, which is used in place.
void EmbeddingPackedParams(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kState);
  CheckTable(call, call.arg(kState)[1][0].tensor());
  FillObject(call, {});
}

void QuantizedEmbeddingPrepack(OperatorCall& call) {
  const bool bytes =
      call.tensor(kWeight)->quantization.type == QuantizedType::kUInt8;
  constexpr int kVersion = 1;
  const Value state = NewSequenceOf(
      call, Kind::kTuple,
      {kVersion, NewSequenceOf(call, Kind::kList, {call.arg(kWeight)}),
       call.NewList(), call.NewIntList({bytes ? 8 : 4, kVersion})});
  call.Return(
      NewObject(call, WHITTLE_PACKED_TABLE, EmbeddingPackedParams, state));
}

void ByteEmbedding(OperatorCall& call) {
  ReturnSums(call, 8, {call.tensor(kIndices)->sizes});
}
void FourBitEmbedding(OperatorCall& call) {
  ReturnSums(call, 4, {call.tensor(kIndices)->sizes});
}
void ByteEmbeddingBag(OperatorCall& call) { ReturnBags(call, 8); }
void FourBitEmbeddingBag(OperatorCall& call) { ReturnBags(call, 4); }
void TwoBitEmbeddingBag(OperatorCall& call) { ReturnBags(call, 2); }

#define WHITTLE_LOOKUP_ARGUMENTS \
  "(" WHITTLE_PACKED_TABLE       \
  " weight, Tensor indices, bool pruned_weights=False) -> Tensor"
#define WHITTLE_BAG_ARGUMENTS(table)                                          \
  "(" table                                                                   \
  " weight, Tensor indices, Tensor? offsets=None, bool "                      \
  "scale_grad_by_freq=False, int mode=0, bool pruned_weights=False, Tensor? " \
  "per_sample_weights=None, Tensor? compressed_indices_mapping=None, bool "   \
  "include_last_offset=False) -> Tensor"
constexpr Traits kGivesReals = {.results = {Gives::kFloat32}};
#define WHITTLE_LOOKUP(function, schemas) \
  {WHITTLE_FUNCTION(function),            \
   DTypeRule::kQuantized,                 \
   {&kernels::kQuantizedEmbedding},       \
   schemas,                               \
   kPure,                                 \
   kGivesReals}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(EmbeddingPackedParams),
     DTypeRule::kQuantized,
     {},
     WHITTLE_PACKED_TABLE "(Any self, Any state) -> ()"},
    {WHITTLE_FUNCTION(QuantizedEmbeddingPrepack),
     DTypeRule::kQuantized,
     {},
     "quantized::embedding_bag_prepack(Tensor weight) "
     "-> " WHITTLE_PACKED_TABLE,
     kPure},
    WHITTLE_LOOKUP(ByteEmbedding,
                   "quantized::embedding_byte" WHITTLE_LOOKUP_ARGUMENTS),
    WHITTLE_LOOKUP(FourBitEmbedding,
                   "quantized::embedding_4bit" WHITTLE_LOOKUP_ARGUMENTS),
    WHITTLE_LOOKUP(
        ByteEmbeddingBag,
        "quantized::embedding_bag_byte" WHITTLE_BAG_ARGUMENTS(
            WHITTLE_PACKED_TABLE) ";quantized::embedding_bag_byte_rowwise_"
                                  "offsets" WHITTLE_BAG_ARGUMENTS("Tensor")),
    WHITTLE_LOOKUP(
        FourBitEmbeddingBag,
        "quantized::embedding_bag_4bit" WHITTLE_BAG_ARGUMENTS(
            WHITTLE_PACKED_TABLE) ";quantized::embedding_bag_4bit_rowwise_"
                                  "offsets" WHITTLE_BAG_ARGUMENTS("Tensor")),
    WHITTLE_LOOKUP(
        TwoBitEmbeddingBag,
        "quantized::embedding_bag_2bit_rowwise_offsets" WHITTLE_BAG_ARGUMENTS(
            "Tensor")),
};
WHITTLE_OPERATOR_FAMILY(quantized_embedding, kOperators);

}  // namespace whittle::ops
