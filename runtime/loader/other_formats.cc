#include "runtime/loader/other_formats.h"

namespace whittle::loader {
namespace {

constexpr char kWeightsOnly[] =
    "a torch.save file, such as a state_dict, which has no code";

bool Refuse(const char* what, core::Status& status, const char* shortcut = "") {
  return status.Fail(
      "this is {}; {}save the model with "
      "torch.jit.script(model)._save_for_lite_interpreter(path)",
      what, shortcut);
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
    return status.Fail(
        "this is a Git LFS pointer, not the model; run git lfs pull");
  }
  // The later ones start with an offset or a length, which may be any byte.
  const char* what = nullptr;
  if (file.HasText(0, "\x80")) what = kWeightsOnly;
  if (LooksLikeOnnx(file)) what = "an ONNX model";
  if (file.HasText(4, "ET1")) what = "an ExecuTorch .pte program";
  if (file.HasText(4, "TFL3")) what = "a TensorFlow Lite model";
  if (file.HasText(8, "{\"")) what = "a safetensors file, which has no code";
  if (what == nullptr && (file.HasText(0, "<") || file.HasText(0, "\n\n")))
    return status.Fail(
        "this is a web page or other text; download the raw file");
  return Refuse(what != nullptr ? what : "not a PyTorch model", status);
}

bool Lacks(const char* what, core::Status& status, const char* name) {
  return status.Fail<ErrorCode::kNotInRuntime>(
      "this runtime lacks {}{}; add this model to its pruned_runtime", what,
      name);
}

bool LacksFeature(const char* feature, core::Status& status) {
  return Lacks("the build feature ", status, feature);
}

bool RefuseValue(const char* maker, core::Status& status) {
  return status.Fail<ErrorCode::kUnsupported>(
      "cannot load a value made by {}, which Whittle lacks", maker);
}

bool RefuseArchive(const ZipArchive& archive, core::Status& status) {
  const char* what = "a zip archive without a PyTorch model";
  if (archive.Find("", "archive_format", status).found()) {
    return status.Fail(
        "this is a torch.export archive (.pt2); convert it with "
        "optimized_model or whittle optimize");
  }
  if (archive.Find("", "data.pkl", status).found()) what = kWeightsOnly;
  if (archive.Find("", "constants.pkl", status).found())
    return Refuse("full TorchScript", status, "run whittle convert on it, or ");
  return Refuse(what, status);
}

}  // namespace whittle::loader
