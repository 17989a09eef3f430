// A weight of a tensor subclass, such as those of torchao's quantize_. The
// archive has it as torch.save wrote it.

#ifndef WHITTLE_COMPILER_IMPORT_PT2_TENSOR_SUBCLASS_H_
#define WHITTLE_COMPILER_IMPORT_PT2_TENSOR_SUBCLASS_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/core/value.h"

namespace whittle::compiler::pt2 {

// `record` is a storage, which the inner tensors share. The result is an object
// for the functions below, and must not be left in a module.
absl::StatusOr<core::Value> ReadTensorSubclass(const std::string& path,
                                               const core::Value& record);

bool IsTensorSubclass(const core::Value& value);

// With its module, such as "torchao.quantization.Int8Tensor".
std::string SubclassName(const core::Value& subclass);

// The floating dtype that it presents, if it does.
std::optional<DType> SubclassDType(const core::Value& subclass);

// One of its attributes: a tensor, another subclass or a plain value. None if
// it has no such attribute.
core::Value SubclassMember(const core::Value& subclass, std::string_view name);

}  // namespace whittle::compiler::pt2

#endif  // WHITTLE_COMPILER_IMPORT_PT2_TENSOR_SUBCLASS_H_
