#include "sizer/model/model_report.h"

#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sizer/compression/gzip.h"
#include "sizer/model/formats.h"
#include "sizer/model/inventory.h"
#include "sizer/names/names.h"

namespace whittle::sizer {
namespace {

// Files of weights that are counted, and not looked into.
const char* RecognizeWhole(std::string_view bytes) {
  constexpr struct {
    size_t offset;
    std::string_view magic;
    const char* kind;
  } kMagics[] = {{0, "whittle compiled model", "weights of a compiled model"},
                 {0, "GGUF", "GGUF file"},
                 {4, "TFL3", "TensorFlow Lite model"},
                 {4, "ET12", "ExecuTorch program"},
                 {4, "ORTM", "ONNX Runtime model"},
                 {4, {"\0\0\0\0{\"", 6}, "safetensors file"}};
  for (const auto& [offset, magic, kind] : kMagics) {
    if (bytes.size() > offset && bytes.substr(offset).starts_with(magic))
      return kind;
  }
  return nullptr;
}

void ReadWhole(std::string_view bytes, const ModelOptions& /*options*/,
               Inventory& inventory) {
  inventory.AddPart(PartKind::kUnknown, bytes);
  inventory.AddNote("Whittle does not look into files of this format");
}

constexpr ModelFormat kWhole = {RecognizeWhole, ReadWhole};

// Those with a magic number come first.
constexpr const ModelFormat* kFormats[] = {
    &kTorchArchive, &kFlatbuffer, &kCompactFile, &kWhole, &kOnnx, &kCaffe2};

std::pair<const ModelFormat*, const char*> Recognize(std::string_view bytes) {
  for (const ModelFormat* format : kFormats) {
    if (const char* const kind = format->recognize(bytes))
      return {format, kind};
  }
  return {};
}

v1::Report Analyze(std::string_view bytes, const ModelFormat& format,
                   const char* kind, const ModelOptions& options) {
  Inventory inventory;
  inventory.AddFile(bytes);
  try {
    format.read(bytes, options, inventory);
  } catch (const Unreadable& error) {
    inventory.MarkIncomplete(error.what());
  }
  v1::Report report;
  report.set_subject(v1::SUBJECT_MODEL);
  report.set_name(Printable(options.name));
  report.set_kind(kind);
  report.set_platform("model");
  inventory.Describe(report);
  for (const std::string_view file : inventory.files()) {
    const CompressedSize compressed =
        MeasureCompressed(file, options.exact_compression);
    report.set_stripped_bytes(report.stripped_bytes() + std::ssize(file));
    report.set_compressed_bytes(report.compressed_bytes() + compressed.bytes);
    if (compressed.sampled) report.set_compressed_is_estimate(true);
  }
  report.set_unstripped_bytes(report.stripped_bytes());
  if (report.compressed_is_estimate())
    report.add_notes("the compressed size is estimated from samples");
  return report;
}

}  // namespace

bool IsModel(std::string_view bytes) {
  return Recognize(bytes).first != nullptr;
}

absl::StatusOr<v1::Report> AnalyzeModel(std::string_view bytes,
                                        const ModelOptions& options) {
  const auto [format, kind] = Recognize(bytes);
  if (options.init_net && format != &kCaffe2) {
    return absl::InvalidArgumentError(absl::StrCat(
        options.name, " is not a Caffe2 predict net, so it takes no init net"));
  }
  if (format == nullptr && options.is_known_model)
    return Analyze(bytes, kWhole, "model of an unknown format", options);
  if (format == nullptr)
    return absl::InvalidArgumentError(options.name + " is not a model");

  // The runtime's loaders copy a tensor that is not aligned, which would hide
  // where it was.
  struct alignas(16) Block {
    char bytes[16];
  };
  std::vector<Block> aligned;
  if ((format == &kFlatbuffer || format == &kCompactFile) &&
      reinterpret_cast<uintptr_t>(bytes.data()) % alignof(Block) != 0) {
    aligned.resize(bytes.size() / sizeof(Block) + 1);
    std::memcpy(aligned.data(), bytes.data(), bytes.size());
    bytes = {reinterpret_cast<const char*>(aligned.data()), bytes.size()};
  }
  return Analyze(bytes, *format, kind, options);
}

}  // namespace whittle::sizer
