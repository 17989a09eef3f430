#include <cstdio>

// The linter reads this file without building the workspace.
#if __has_include("rt.h")
#include "rt.h"
#else
#include "runtime/whittle.h"
namespace whittle {
namespace runtimes {
const Runtime& rt();
}
}  // namespace whittle
#endif

int main(int argc, char** argv) {
  const float three = 3;
  auto model = whittle::Model::Load(whittle::runtimes::rt(), argv[argc - 1]);
  auto result = model->Forward({whittle::Value::Tensor(&three, {1})});
  std::printf("%s%s\n", model.error(), result.error());
  return result.ok() && *result->data<float>() == 42 ? 0 : 1;
}
