// What a reader of a model format finds, and how that becomes a report.

#ifndef WHITTLE_SIZER_MODEL_INVENTORY_H_
#define WHITTLE_SIZER_MODEL_INVENTORY_H_

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "proto/report.pb.h"

namespace whittle::sizer {

// The sections of a model's report.
enum class PartKind : uint8_t {
  kWeights,
  kProgram,
  kDebugRecords,
  kBundledInputs,
  kSpareSource,  // Of a lite file, whose bytecode is what runs.
  kExtraFiles,
  kMetadata,
  kHeaders,
  kPadding,
  kUnknown,
};

// What needs a tensor. Of two that share their bytes, the greater counts.
enum class Use : uint8_t { kNothing, kBundledInputs, kModel };

struct StoredTensor {
  std::string_view bytes;  // Its whole storage, as the file has it.
  std::string name;
  std::string layer;  // If empty, it is taken from the name.
  std::string dtype;
  std::vector<int64_t> sizes;
  // In elements. Strides are given only if `bytes` are the elements themselves.
  std::vector<int64_t> strides;
  int64_t offset = 0;
  Use use = Use::kModel;
};

// Ends the reading of a model. What was found until then stays.
class Unreadable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr int kDeepestNesting = 200;

// Each byte of the files counts once, for the smallest part that holds it.
class Inventory {
 public:
  // The bytes must outlive the inventory. What no part takes is "[headers]".
  void AddFile(std::string_view bytes);
  // Parts of one name and kind are summed.
  void AddPart(std::string_view name, PartKind kind, std::string_view bytes);
  // Names the bytes by their kind alone.
  void AddPart(PartKind kind, std::string_view bytes);
  void AddTensor(StoredTensor tensor);
  bool HasTensor(std::string_view bytes) const;
  void AddNote(std::string note);

  // With so much unread, no tensor can be called unused.
  void MarkIncomplete(std::string_view why);
  bool is_complete() const { return !is_incomplete_; }

  const std::vector<std::string_view>& files() const { return files_; }

  // Fills in the sections, symbols, waste and notes.
  void Describe(v1::Report& report) const;

 private:
  struct Part {
    PartKind kind;
    StoredTensor tensor;  // Any other part has only the name.
    bool is_tensor = false;
    std::vector<std::string> aliases;
    // From the first to the last byte that any of its tensors has.
    int64_t first = 0;
    int64_t end = 0;
  };
  struct Range {
    std::string_view bytes;
    size_t part;
    bool is_file;
  };

  size_t NamedPart(std::string_view name, PartKind kind);
  void AddRange(std::string_view bytes, size_t part, bool is_file = false);
  std::vector<int64_t> DivideBytes() const;
  void AddWaste(const std::vector<int64_t>& bytes, v1::Report& report) const;

  std::vector<std::string_view> files_;
  std::vector<Part> parts_;
  std::vector<Range> ranges_;
  std::map<std::pair<std::string, PartKind>, size_t> by_name_;
  std::map<std::pair<const char*, size_t>, size_t> by_storage_;
  std::vector<std::string> notes_;
  bool is_incomplete_ = false;
};

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_MODEL_INVENTORY_H_
