#ifndef WHITTLE_RUNTIME_LOADER_FLATBUFFER_H_
#define WHITTLE_RUNTIME_LOADER_FLATBUFFER_H_

#include "runtime/core/program.h"
#include "runtime/core/run_context.h"

namespace whittle::loader {

// The build feature "flatbuffer": fills the program from its file, which
// PyTorch wrote with _use_flatbuffer=True. It builds the values that a zip
// file's pickles hold, so everything after it is shared.
bool ReadFlatbuffer(core::Program& program, core::RunContext& context);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_FLATBUFFER_H_
