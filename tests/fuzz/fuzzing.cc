#include "tests/fuzz/fuzzing.h"

#include "runtime/core/dict.h"
#include "runtime/core/type_match.h"
#include "runtime/interpreter/instructions.h"
#include "runtime/interpreter/state.h"
#include "runtime/loader/compact.h"
#include "runtime/loader/compact_objects.h"
#include "runtime/loader/extra_files.h"
#include "runtime/loader/flatbuffer.h"
#include "runtime/loader/lite.h"
#include "runtime/loader/loader.h"
#include "runtime/loader/rezipped.h"
#include "runtime/loader/upgraders.h"
#include "runtime/loader/zip.h"

namespace whittle::fuzz {

void LoadOnly(const core::Value& file) {
  static constexpr Runtime kRuntime = {
      .features = {loader::UndoRezipping, loader::ReadFlatbuffer,
                   loader::UpgradeOperators, loader::ReadZip64,
                   core::FindKeyByHash, loader::LoadLite, loader::LoadCompact,
                   loader::ReadCompactObject,
                   interpreter::ExecuteOtherInstruction, core::HasType,
                   interpreter::PrepareState}};
  core::Program program{&kRuntime, kLimits};
  core::RunContext context;
  if (loader::Load(file.storage(), loader::MissingOperators::kAllow, program,
                   context))
    loader::ReadExtraFiles(program, context);
}

}  // namespace whittle::fuzz
