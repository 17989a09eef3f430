#ifndef WHITTLE_CLI_INSPECT_MODEL_H_
#define WHITTLE_CLI_INSPECT_MODEL_H_

#include <string>

#include "model/model.h"

namespace whittle::cli {

// The model's format, methods, weights and operators, for a person to read.
std::string DescribeModel(const model::Model& model);

}  // namespace whittle::cli

#endif  // WHITTLE_CLI_INSPECT_MODEL_H_
