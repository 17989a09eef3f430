// Says what a file is when it is not a lite interpreter model, and what to do.
// Files are told by their content, never by their name. All return false.

#ifndef WHITTLE_RUNTIME_LOADER_OTHER_FORMATS_H_
#define WHITTLE_RUNTIME_LOADER_OTHER_FORMATS_H_

#include "runtime/core/status.h"
#include "runtime/loader/bytes.h"
#include "runtime/loader/zip.h"

namespace whittle::loader {

bool RefuseFile(Bytes file, core::Status& status);
bool RefuseArchive(const ZipArchive& archive, core::Status& status);

inline constexpr char kAddThisModel[] =
    "; add this model to its pruned_runtime";

// For a model in a form that only a build feature reads.
bool LacksFeature(const char* feature, core::Status& status);
bool LacksQuantizedOrComplex(core::Status& status);

bool FailDamaged(const char* cause, core::Status& status);

// For a value of a class or function that no runtime knows.
bool RefuseValue(const char* maker, core::Status& status);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_OTHER_FORMATS_H_
