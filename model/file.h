#ifndef WHITTLE_MODEL_FILE_H_
#define WHITTLE_MODEL_FILE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/core/value.h"

namespace whittle::model {

// The bytes of a model file of any format. Copies share them.
class ModelFile {
 public:
  // For a zip archive, these undo any zipping again and check the CRCs.
  static absl::StatusOr<ModelFile> Map(const std::string& path);
  // The same under another name, for a file that has yet to be moved there.
  static absl::StatusOr<ModelFile> Map(const std::string& path,
                                       std::string name);
  static absl::StatusOr<ModelFile> FromBytes(std::string_view bytes,
                                             std::string name);

  const std::string& name() const { return name_; }
  // Puts the name in front of an error's message.
  absl::Status Named(const absl::Status& error) const;

  // The storage with the file as it is on disk.
  const core::Value& stored() const { return stored_; }
  int64_t size() const;
  // The storage to read from. It differs only if the file was zipped again.
  const core::Value& plain() const { return plain_; }
  std::string_view bytes() const;  // Those of plain().

  // A zip archive's record below its top folder, or a compact file's
  // attachment.
  std::optional<std::string_view> Record(const char* name) const;
  // A read-only storage for a part of bytes(), which keeps the file mapped.
  core::Value Share(std::string_view part) const;

  // Takes the pages that were read out of this process's memory. The bytes stay
  // valid, and are read from the file again when they are next needed.
  void ReleasePages() const;

 private:
  static absl::StatusOr<ModelFile> Check(ModelFile file);

  std::string name_;
  core::Value stored_;
  core::Value plain_;
  bool is_mapped_ = false;
};

}  // namespace whittle::model

#endif  // WHITTLE_MODEL_FILE_H_
