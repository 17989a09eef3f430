#ifndef WHITTLE_RUNTIME_CORE_STATUS_H_
#define WHITTLE_RUNTIME_CORE_STATUS_H_

#include <cstdint>
#include <type_traits>

#include "runtime/base/dtype.h"
#include "runtime/base/error_code.h"
#include "runtime/core/dims.h"
#include "runtime/core/format.h"
#include "runtime/core/vector.h"

namespace whittle::core {

// Success, or an error: a code, and a message that names the cause. Functions
// that can fail take a Status&, or the RunContext that holds one, and return
// false or null.
//
// In a format, each {} takes the next argument: an integer, a C string, a
// DType or a Dims.
//
// A check need not name a code, which would cost bytes at each. It gets that of
// the stage that it runs in, such as kInvalidFile during a load. The few
// exceptions say Fail<ErrorCode::kUnsupported>(...).
class Status {
 public:
  static constexpr ErrorCode kCodeOfStage = ErrorCode::kOk;

  bool ok() const { return code_ == ErrorCode::kOk; }
  ErrorCode code() const {
    return truncated_ ? ErrorCode::kOutOfMemory : code_;
  }
  const char* message() const;

  // Sets the code of a later failure that names none.
  void BeginStage(ErrorCode code) { stage_code_ = code; }

  // Records the failure unless there is one already. Returns false.
  template <ErrorCode kCode = kCodeOfStage, typename... Args>
  [[gnu::always_inline]] bool Fail(Format format, const Args&... args) {
    if constexpr (sizeof...(Args) == 0 && kCode == kCodeOfStage) {
      return FailWithText(format);
    } else {
      return Print(format, Describe<kCode, Args...>(), ToWord(args)...);
    }
  }
  bool OutOfMemory();

  // Fails, or adds to the message of the failure.
  template <ErrorCode kCode = kCodeOfStage, typename... Args>
  [[gnu::always_inline]] void Append(Format format, const Args&... args) {
    Print(format, Describe<kCode, Args...>() | kAppend, ToWord(args)...);
  }

  // Puts "context: " in front of the failure's message.
  void AddContext(const char* context);

 private:
  // Arguments travel as words. One more has two bits for the kind of each, and
  // the code, which keeps the many call sites short.
  enum ArgumentKind : uint32_t { kInteger, kText, kDType, kDims };
  static constexpr int kCodeShift = 24;
  static constexpr uint32_t kAppend = 1U << 31;

  template <ErrorCode kCode, typename... Args>
  static consteval uint32_t Describe() {
    static_assert(2 * sizeof...(Args) < kCodeShift);
    uint32_t kinds = static_cast<uint32_t>(kCode) << kCodeShift;
    // A token does not say how many arguments it has, so a bit ends them.
    if (!kHasErrorText) kinds |= 1U << 2 * sizeof...(Args);
    [[maybe_unused]] int shift = -2;
    ((kinds |= (std::is_same_v<Args, Dims>    ? kDims
                : std::is_same_v<Args, DType> ? kDType
                : std::is_integral_v<Args>    ? kInteger
                                              : kText)
               << (shift += 2)),
     ...);
    return kinds;
  }
  static int64_t ToWord(const Dims& dims) {
    return reinterpret_cast<intptr_t>(&dims);
  }
  static int64_t ToWord(const char* text) {
    return reinterpret_cast<intptr_t>(text);
  }
  static int64_t ToWord(DType dtype) { return static_cast<int64_t>(dtype); }
  template <typename T>
    requires std::is_integral_v<T>
  static int64_t ToWord(T number) {
    return static_cast<int64_t>(number);
  }

  bool FailWithText(Format format);
  bool Print(Format format, uint32_t kinds, ...);
  void Insert(int64_t position, const char* text, int64_t length);
  void Put(const char* text);
  void PutInteger(int64_t number);
  void PutArgument(uint32_t kind, int64_t word);

  Vector<char> text_;  // Ends with a NUL unless it is empty.
  ErrorCode code_ = ErrorCode::kOk;
  ErrorCode stage_code_ = ErrorCode::kInvalidArgument;
  bool truncated_ = false;
};

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_STATUS_H_
