#include "runtime/loader/loader.h"

#include "runtime/loader/compact_format.h"
#include "runtime/loader/other_formats.h"

namespace whittle::loader {

bool Load(core::Storage* file, MissingOperators missing, core::Program& program,
          core::RunContext& context) {
  const core::Features& features = program.runtime->features;
  context.left = program.limits;
  context.status.BeginStage(ErrorCode::kInvalidFile);
  program.file = file;
  // Each loader says what is wrong with a file that is neither.
  core::FileLoader load = features.lite;
  if (load == nullptr || compact::IsCompact({file->data, file->size}))
    load = features.compact;
  return load != nullptr ? load(program, missing, context)
                         : LacksFeature("compact", context.status);
}

}  // namespace whittle::loader
