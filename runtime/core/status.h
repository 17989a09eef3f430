#ifndef WHITTLE_RUNTIME_CORE_STATUS_H_
#define WHITTLE_RUNTIME_CORE_STATUS_H_

#include <cstdint>
#include <type_traits>

#include "runtime/core/dims.h"
#include "runtime/core/dtype.h"
#include "runtime/core/limits.h"
#include "runtime/core/resources.h"
#include "runtime/core/vector.h"

namespace whittle::core {

// Success, or a message that names the cause. Functions that can fail take a
// Status& and return false or null.
//
// In a format, each {} takes the next argument: an integer, a C string, a
// DType or a Dims.
class Status {
 public:
  bool ok() const { return !failed_; }
  const char* message() const;

  // Records the failure unless there is one already. Returns false.
  template <typename... Args>
  bool Fail(const char* format, const Args&... args) {
    return Print(format, KindsOf<Args...>(), ToWord(args)...);
  }
  bool OutOfMemory();

  // What is left of the limits of the load or call that is under way.
  Limits left;
  // Counts bytes against that before they are allocated, or fails.
  bool Spend(int64_t bytes);
  bool OverLimit(const char* limit);

  // Fails, or adds to the message of the failure.
  template <typename... Args>
  void Append(const char* format, const Args&... args) {
    Print(format, KindsOf<Args...>() | kAppend, ToWord(args)...);
  }

  // Puts "context: " in front of the failure's message.
  void AddContext(const char* context);

  // Whatever allocates can fail, and so is handed a Status. During a run, that
  // also tells it where memory comes from.
  Resources* resources = nullptr;
  Pool* pool() const {
    return resources != nullptr ? resources->pool : nullptr;
  }

 private:
  // Arguments travel as words, with two bits each for their kind, which keeps
  // the many call sites short.
  enum ArgumentKind : uint32_t { kInteger, kText, kDType, kDims };
  static constexpr uint32_t kAppend = 1U << 31;

  template <typename... Args>
  static consteval uint32_t KindsOf() {
    uint32_t kinds = 0;
    [[maybe_unused]] int shift = -2;
    ((kinds |= (std::is_same_v<Args, Dims>    ? kDims
                : std::is_same_v<Args, DType> ? kDType
                : std::is_integral_v<Args>    ? kInteger
                                              : kText)
               << (shift += 2)),
     ...);
    return kinds;
  }
  static const Dims* ToWord(const Dims& dims) { return &dims; }
  static const char* ToWord(const char* text) { return text; }
  static int64_t ToWord(DType dtype) { return static_cast<int64_t>(dtype); }
  template <typename T>
    requires std::is_integral_v<T>
  static int64_t ToWord(T number) {
    return static_cast<int64_t>(number);
  }

  bool Print(const char* format, uint32_t kinds, ...);
  void Insert(int64_t position, const char* text, int64_t length);
  void Put(const char* text);
  void PutInteger(int64_t number);

  Vector<char> text_;  // Ends with a NUL unless it is empty.
  bool failed_ = false;
  bool truncated_ = false;
};

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_STATUS_H_
