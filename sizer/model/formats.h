// The readers of the model formats. Each may throw Unreadable.

#ifndef WHITTLE_SIZER_MODEL_FORMATS_H_
#define WHITTLE_SIZER_MODEL_FORMATS_H_

#include <string_view>

#include "sizer/model/inventory.h"
#include "sizer/model/model_report.h"

namespace whittle::sizer {

struct ModelFormat {
  // What the file is, such as "ONNX model", or null if it is of another format.
  const char* (*recognize)(std::string_view bytes);
  void (*read)(std::string_view bytes, const ModelOptions& options,
               Inventory& inventory);
};

extern const ModelFormat kTorchArchive;
extern const ModelFormat kFlatbuffer;
extern const ModelFormat kCompactFile;
extern const ModelFormat kOnnx;
extern const ModelFormat kCaffe2;

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_MODEL_FORMATS_H_
