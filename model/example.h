#ifndef WHITTLE_MODEL_EXAMPLE_H_
#define WHITTLE_MODEL_EXAMPLE_H_

#include <string>
#include <vector>

#include "runtime/core/value.h"

namespace whittle::model {

// One call of a method.
struct Example {
  std::string method;
  std::vector<core::Value> inputs;
  // Whether it was made up from a file's record of its inputs. Its shapes and
  // dtypes are then right, but the model may refuse its values.
  bool made_up = false;
};

}  // namespace whittle::model

#endif  // WHITTLE_MODEL_EXAMPLE_H_
