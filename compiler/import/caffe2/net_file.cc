#include "compiler/import/caffe2/net_file.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"
#include "re2/re2.h"

namespace whittle::compiler::caffe2 {
namespace {

namespace protobuf = google::protobuf;

constexpr size_t kMostBytes = std::numeric_limits<int>::max();
// Of operators, arguments and names. An empty one takes two bytes in the file,
// and a hundred in memory.
constexpr int64_t kMostParts = int64_t{1} << 21;
constexpr int kMostTextNesting = 32;

// One field of a message in the wire format.
struct Field {
  uint32_t number = 0;
  bool is_varint = false;
  std::string_view bytes;  // As many of them as the file has.
};

// Takes the first field from `message`. A net and an operator have only varints
// and fields with a length, so any other kind ends the walk.
std::optional<Field> TakeField(std::string_view& message) {
  protobuf::io::CodedInputStream stream(
      reinterpret_cast<const uint8_t*>(message.data()),
      static_cast<int>(std::min(message.size(), kMostBytes)));
  const uint32_t tag = stream.ReadTag();
  uint64_t number = 0;
  Field field = {.number = tag >> 3, .is_varint = (tag & 7) == 0};
  if (field.number == 0 || (!field.is_varint && (tag & 7) != 2) ||
      !stream.ReadVarint64(&number))
    return std::nullopt;
  message.remove_prefix(stream.CurrentPosition());
  if (!field.is_varint) field.bytes = message.substr(0, number);
  message.remove_prefix(field.bytes.size());
  return field;
}

// A layer of the older Caffe also has a string as field 4, but then an enum.
bool IsOperator(std::string_view message) {
  constexpr uint32_t kIsGradientOp = 9;
  constexpr uint32_t kOpVersion = 12;
  static const LazyRE2 kTypeName = {R"([A-Za-z_][\w:.]*)"};
  bool has_type = false;
  while (const std::optional<Field> field = TakeField(message)) {
    if (field->number > kOpVersion ||
        field->is_varint !=
            (field->number == kIsGradientOp || field->number == kOpVersion))
      return false;
    if (field->number == Op::kTypeFieldNumber)
      has_type = RE2::FullMatch(field->bytes, *kTypeName);
  }
  return has_type;
}

// Writers put fields in the order of their numbers, so a net starts with at
// most its name and then an operator. Field 1 of an ONNX model is a varint, and
// that of a TensorFlow graph repeats.
bool IsBinaryNet(std::string_view bytes) {
  std::optional<Field> field = TakeField(bytes);
  if (field && field->number == 1 && !field->is_varint)
    field = TakeField(bytes);
  return field && field->number == Net::kOpFieldNumber &&
         IsOperator(field->bytes);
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

bool HasTooManyParts(std::string_view bytes, bool is_binary) {
  int64_t parts = 0;
  if (!is_binary) {
    for (const char c : bytes) parts += c == '{' || c == '<' ? 1 : 0;
    return parts > kMostParts;
  }
  while (std::optional<Field> field = TakeField(bytes)) {
    while (++parts <= kMostParts && field->number == Net::kOpFieldNumber &&
           TakeField(field->bytes)) {
    }
    if (parts > kMostParts) return true;
  }
  return false;
}

class FirstError : public protobuf::io::ErrorCollector {
 public:
  void RecordError(int line, protobuf::io::ColumnNumber /*column*/,
                   absl::string_view message) override {
    if (text.empty()) text = absl::StrCat("line ", line + 1, ": ", message);
  }

  std::string text;
};

}  // namespace

bool IsNet(const model::ModelFile& file) {
  return IsBinaryNet(file.bytes()) || IsTextNet(file.bytes());
}

absl::StatusOr<Net> ReadNet(const model::ModelFile& file) {
  const std::string_view bytes = file.bytes();
  const bool is_binary = IsBinaryNet(bytes);
  if (!is_binary && !IsTextNet(bytes))
    return absl::InvalidArgumentError("this is not a Caffe2 net");
  if (bytes.size() > kMostBytes || HasTooManyParts(bytes, is_binary)) {
    return absl::InvalidArgumentError(
        absl::StrCat("the net is too large: the limits are 2 GiB, and ",
                     kMostParts, " operators, arguments and names"));
  }
  Net net;
  if (is_binary && !net.ParseFromString(bytes)) {
    return absl::InvalidArgumentError(
        "the Caffe2 net is damaged or cut off; copy it again");
  }
  if (!is_binary) {
    FirstError error;
    protobuf::TextFormat::Parser parser;
    parser.RecordErrorsTo(&error);
    parser.AllowUnknownField(true);
    parser.SetRecursionLimit(kMostTextNesting);
    if (!parser.ParseFromString(bytes, &net))
      return absl::InvalidArgumentError("the Caffe2 net is damaged: " +
                                        error.text);
  }
  file.ReleasePages();
  return net;
}

}  // namespace whittle::compiler::caffe2
