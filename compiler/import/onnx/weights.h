// Reads the tensors of an ONNX file, and of the files beside it.

#ifndef WHITTLE_COMPILER_IMPORT_ONNX_WEIGHTS_H_
#define WHITTLE_COMPILER_IMPORT_ONNX_WEIGHTS_H_

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "compiler/import/onnx/model.h"
#include "compiler/import/onnx/support/operand.h"
#include "model/file.h"

namespace whittle::compiler::onnx {

class Weights {
 public:
  Weights(const model::ModelFile& file, Emitter& emitter)
      : file_(file), emitter_(emitter) {}

  // Each message is read once, so it must outlive this.
  Operand Read(const pb::TensorProto& tensor);
  Operand Read(const pb::SparseTensorProto& tensor);

 private:
  core::Value Decode(const pb::TensorProto& tensor, ElementType type);
  // The storage of the file that has the tensor, and the tensor's part of it.
  std::pair<core::Value, std::string_view> External(
      const pb::TensorProto& tensor, int64_t size);
  const core::Value& MapBeside(const std::string& location);

  const model::ModelFile& file_;
  Emitter& emitter_;
  std::map<const void*, Operand> tensors_;
  std::map<std::string, core::Value> mapped_;  // By location.
  // Tensors may overlap in a file, but must not multiply its size.
  int64_t copyable_bytes_ = 0;
  int64_t sparse_bytes_ = 0;
};

}  // namespace whittle::compiler::onnx

#endif  // WHITTLE_COMPILER_IMPORT_ONNX_WEIGHTS_H_
