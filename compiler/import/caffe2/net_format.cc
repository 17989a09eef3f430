#include "compiler/import/caffe2/net_format.h"

#include <cstdint>
#include <optional>

#include "re2/re2.h"
#include "util/wire.h"

namespace whittle::compiler::caffe2 {
namespace {

// The numbers of Net.op and Op.type.
constexpr uint32_t kOp = 2;
constexpr uint32_t kType = 4;

// A layer of the older Caffe also has a string as field 4, but then an enum.
bool IsOperator(std::string_view message) {
  constexpr uint32_t kIsGradientOp = 9;
  constexpr uint32_t kOpVersion = 12;
  static const LazyRE2 kTypeName = {R"([A-Za-z_][\w:.]*)"};
  bool has_type = false;
  while (const std::optional<util::WireField> field =
             util::TakeField(message)) {
    if (field->number > kOpVersion ||
        field->is_varint !=
            (field->number == kIsGradientOp || field->number == kOpVersion))
      return false;
    if (field->number == kType)
      has_type = RE2::FullMatch(field->bytes, *kTypeName);
  }
  return has_type;
}

}  // namespace

// Writers put fields in the order of their numbers, so a net starts with at
// most its name and then an operator. Field 1 of an ONNX model is a varint, and
// that of a TensorFlow graph repeats.
bool IsBinaryNet(std::string_view bytes) {
  std::optional<util::WireField> field = util::TakeField(bytes);
  if (field && field->number == 1 && !field->is_varint)
    field = util::TakeField(bytes);
  return field && field->number == kOp && IsOperator(field->bytes);
}

bool IsTextNet(std::string_view bytes) {
  static const LazyRE2 kStart = {
      R"(^(?:\s|#[^\n]*\n|device_option\s*:?\s*\{[^{}]*\}|)"
      R"((?:name|type|num_workers|external_input|external_output)\s*:[^\n{]*)*)"
      R"(op\s*:?\s*\{)",
      RE2::Latin1};
  constexpr size_t kLookedAt = 1 << 20;
  return RE2::PartialMatch(bytes.substr(0, kLookedAt), *kStart);
}

}  // namespace whittle::compiler::caffe2
