#include "server/rpc/message_limits.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/wire_format_lite.h"
#include "sizer/units.h"

namespace whittle::server {
namespace {

namespace io = google::protobuf::io;
using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using Wire = google::protobuf::internal::WireFormatLite;

constexpr int64_t kEntryWeight = 64;

int64_t MaxEntries(int64_t max_bytes) {
  // Leaves room for the longest list of ancestors.
  constexpr int64_t kFewest = 10'000;
  return std::max(kFewest, max_bytes / kEntryWeight);
}

// Takes each entry off `allowed`. Fails when that is negative, or the message
// is malformed. A report can hold reports, so the depth has the parser's limit.
bool CountEntries(io::CodedInputStream& input, const Descriptor& type,
                  int64_t& allowed) {
  while (const uint32_t tag = input.ReadTag()) {
    const Wire::WireType wire_type = Wire::GetTagWireType(tag);
    if (wire_type == Wire::WIRETYPE_START_GROUP) return false;
    const FieldDescriptor* field =
        type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    const bool known =
        field != nullptr &&
        wire_type == Wire::WireTypeForFieldType(
                         static_cast<Wire::FieldType>(field->type()));
    const Descriptor* inner = known ? field->message_type() : nullptr;
    if ((!known || inner != nullptr || field->is_repeated()) && --allowed < 0)
      return false;
    if (inner == nullptr) {
      if (!Wire::SkipField(&input, tag)) return false;
      continue;
    }
    const io::CodedInputStream::Limit outer = input.ReadLengthAndPushLimit();
    if (!input.IncrementRecursionDepth() ||
        !CountEntries(input, *inner, allowed))
      return false;
    input.DecrementRecursionDepth();
    input.PopLimit(outer);
  }
  return input.ConsumedEntireMessage();
}

absl::Status OverLimit(std::string_view limit) {
  return absl::ResourceExhaustedError(
      absl::StrCat("the message is over the server's limit of ", limit,
                   "; start the server with a larger --max-message"));
}

}  // namespace

absl::StatusOr<int64_t> WeighMessage(io::ZeroCopyInputStream& stream,
                                     const Descriptor& type,
                                     int64_t max_bytes) {
  io::LimitingInputStream limited(&stream, max_bytes + 1);
  const int64_t max_entries = MaxEntries(max_bytes);
  int64_t allowed = max_entries;
  const bool whole = [&] {
    io::CodedInputStream input(&limited);
    return CountEntries(input, type, allowed);
  }();
  if (allowed < 0) {
    return OverLimit(absl::StrCat(sizer::FormatCount(max_entries),
                                  " symbols and other entries"));
  }
  const int64_t bytes = limited.ByteCount();
  if (bytes > max_bytes) return OverLimit(sizer::FormatRounded(max_bytes));
  if (!whole) return Malformed(type);
  return bytes + kEntryWeight * (max_entries - allowed);
}

int64_t GreatestWeight(int64_t max_bytes) {
  return max_bytes + kEntryWeight * MaxEntries(max_bytes);
}

absl::Status Malformed(const Descriptor& type) {
  return absl::InvalidArgumentError(
      absl::StrCat("the message is not a valid ", type.full_name()));
}

}  // namespace whittle::server
