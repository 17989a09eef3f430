#include "compiler/import/caffe2/net_file.h"

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "compiler/import/caffe2/net_format.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"
#include "util/wire.h"

namespace whittle::compiler::caffe2 {
namespace {

namespace protobuf = google::protobuf;

constexpr size_t kMostBytes = std::numeric_limits<int>::max();
// Of operators, arguments and names. An empty one takes two bytes in the file,
// and a hundred in memory.
constexpr int64_t kMostParts = int64_t{1} << 21;
constexpr int kMostTextNesting = 32;

bool HasTooManyParts(std::string_view bytes, bool is_binary) {
  int64_t parts = 0;
  if (!is_binary) {
    for (const char c : bytes) parts += c == '{' || c == '<' ? 1 : 0;
    return parts > kMostParts;
  }
  while (std::optional<util::WireField> field = util::TakeField(bytes)) {
    while (++parts <= kMostParts && field->number == Net::kOpFieldNumber &&
           util::TakeField(field->bytes)) {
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
