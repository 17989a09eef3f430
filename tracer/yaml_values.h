// The values in a selection's YAML. yaml-cpp reports by exception, so these
// throw YAML::Exception for what is not valid.

#ifndef WHITTLE_TRACER_YAML_VALUES_H_
#define WHITTLE_TRACER_YAML_VALUES_H_

#include <string>
#include <string_view>
#include <vector>

#include "runtime/base/dtype_set.h"
#include "yaml-cpp/yaml.h"

namespace whittle::tracer {

[[noreturn]] void Reject(const YAML::Node& node, const std::string& fault);
// Names the nearest valid one. `kind` is a noun, such as "key".
[[noreturn]] void RejectUnknown(const YAML::Node& place, std::string_view kind,
                                std::string_view name,
                                const std::vector<std::string>& valid);

// As in its schema.
std::string OperatorName(const YAML::Node& node);
const YAML::Node& ExpectMap(const YAML::Node& node, std::string_view key);
// A list, one text, or nothing.
std::vector<std::string> Texts(const YAML::Node& node);
bool Flag(const YAML::Node& node, bool if_absent);

DTypeSet ParseDTypes(const std::vector<std::string>& names,
                     const YAML::Node& place);
// An entry of ExecuTorch's et_kernel_metadata.
DTypeSet ParseKernelKey(std::string_view key, const YAML::Node& place);

}  // namespace whittle::tracer

#endif  // WHITTLE_TRACER_YAML_VALUES_H_
