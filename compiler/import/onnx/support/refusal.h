// ONNX's library reports errors by exceptions, so the importer does too. None
// of them leaves importer.cc.

#ifndef WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_REFUSAL_H_
#define WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_REFUSAL_H_

#include <stdexcept>
#include <string>

#include "absl/strings/str_cat.h"

namespace whittle::compiler::onnx {

class Refusal : public std::runtime_error {
 public:
  enum class Cause {
    kDamaged,      // The file breaks ONNX's rules.
    kMisfit,       // An operator would fail on its operands, if it ran.
    kUnsupported,  // Whittle lacks something, or the file is past a limit.
  };

  Refusal(Cause cause, const std::string& message, bool names_node = false)
      : std::runtime_error(message), cause_(cause), names_node_(names_node) {}

  Cause cause() const { return cause_; }
  bool names_node() const { return names_node_; }

 private:
  Cause cause_;
  bool names_node_;
};

template <typename... Parts>
[[noreturn]] void Damaged(const Parts&... parts) {
  throw Refusal(Refusal::Cause::kDamaged, absl::StrCat(parts...));
}

template <typename... Parts>
[[noreturn]] void Misfit(const Parts&... parts) {
  throw Refusal(Refusal::Cause::kMisfit, absl::StrCat(parts...));
}

template <typename... Parts>
[[noreturn]] void Unsupported(const Parts&... parts) {
  throw Refusal(Refusal::Cause::kUnsupported, absl::StrCat(parts...));
}

}  // namespace whittle::compiler::onnx

#endif  // WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_REFUSAL_H_
