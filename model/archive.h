#ifndef WHITTLE_MODEL_ARCHIVE_H_
#define WHITTLE_MODEL_ARCHIVE_H_

#include "absl/status/statusor.h"
#include "runtime/core/value.h"
#include "runtime/loader/zip.h"

namespace whittle::model {

// Takes a storage with a model file, undoes any zipping again, and checks each
// record against its CRC. A device does not, as that would read every weight.
// A file that is no zip archive is returned as it is.
absl::StatusOr<core::Value> CheckedPlainFile(const core::Value& file);

// A storage with the contents of one record, checked in the same way.
absl::StatusOr<core::Value> CheckedContents(const loader::ZipRecord& record);

}  // namespace whittle::model

#endif  // WHITTLE_MODEL_ARCHIVE_H_
