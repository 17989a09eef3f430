#include "runtime/loader/other_formats.h"

#include <cstring>

namespace whittle::loader {
namespace {

constexpr char kWeightsOnly[] =
    "a torch.save file, such as a state_dict, which has no code";

constexpr char kNoModel[] = "not a PyTorch model";

// For each format, the offset of its mark, the mark, and its name. They start
// with an offset or a length, which may be any byte, so these outrank the
// first.
constexpr char kMarks[] =
    "\4ET1\0an ExecuTorch .pte program\0"
    "\4TFL3\0a TensorFlow Lite model\0"
    "\10{\"\0a safetensors file, which has no code\0";

// The optimizer takes an ONNX model or full TorchScript with no first step.
bool Refuse(const char* what, core::Status& status,
            const char* first_step = "save the model with torch.export and ") {
  return status.Fail("this is {}; {}run whittle optimize", what, first_step);
}

// ONNX has no magic number. It starts with the field ir_version, then one of
// producer, version, domain, graph or opset.
bool LooksLikeOnnx(Bytes file) {
  const int64_t second_tag = file.Number(2, 1);
  return file.Number(0, 1) == 0x08 && (second_tag & 7) == 2 &&
         second_tag <= 0x42;
}

}  // namespace

bool RefuseFile(Bytes file, core::Status& status) {
  if (file.size == 0) return status.Fail("the file is empty; copy it again");
  if (file.HasText(0, "version https://git-lfs")) {
    return status.Fail("this is a Git LFS pointer; run git lfs pull");
  }
  const char* what = nullptr;
  if (file.HasText(0, "\x80")) what = kWeightsOnly;
  for (const char* mark = kMarks; *mark != '\0';) {
    const char* const name = mark + std::strlen(mark) + 1;
    if (file.HasText(*mark, mark + 1)) what = name;
    mark = name + std::strlen(name) + 1;
  }
  if (what == nullptr && LooksLikeOnnx(file))
    return Refuse("an ONNX model", status, "");
  if (what == nullptr && (file.HasText(0, "<") || file.HasText(0, "\n\n")))
    return status.Fail(
        "this is a web page or other text; download the raw file");
  return Refuse(what != nullptr ? what : kNoModel, status);
}

bool LacksFeature(const char* feature, core::Status& status) {
  if (!status.ok()) return false;
  status.Fail<ErrorCode::kNotInRuntime>(
      "this runtime lacks the build feature {}", feature);
  status.Append(kAddThisModel);
  return false;
}

bool LacksQuantizedOrComplex(core::Status& status) {
  if (!status.ok()) return false;
  status.Fail<ErrorCode::kNotInRuntime>(
      "this runtime lacks quantized or complex tensors");
  status.Append(kAddThisModel);
  return false;
}

bool FailDamaged(const char* cause, core::Status& status) {
  return status.Fail("the file is damaged: {}", cause);
}

bool RefuseValue(const char* maker, core::Status& status) {
  return status.Fail<ErrorCode::kUnsupported>(
      "cannot load a value made by {}, which Whittle lacks", maker);
}

bool RefuseArchive(const ZipArchive& archive, core::Status& status) {
  const char* what = kNoModel;
  if (archive.Find("", "archive_format", status).found()) {
    return status.Fail(
        "this is a torch.export archive (.pt2); give it to optimized_model or "
        "whittle optimize");
  }
  if (archive.Find("", "data.pkl", status).found()) what = kWeightsOnly;
  if (archive.Find("", "constants.pkl", status).found())
    return Refuse("full TorchScript", status, "");
  return Refuse(what, status);
}

}  // namespace whittle::loader
