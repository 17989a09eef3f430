#ifndef WHITTLE_RUNTIME_ACCESS_H_
#define WHITTLE_RUNTIME_ACCESS_H_

#include <new>
#include <utility>

#include "runtime/core/program.h"
#include "runtime/core/status.h"
#include "runtime/core/value.h"
#include "runtime/whittle.h"

namespace whittle::internal {

// Opens the public types to the files that implement them.
struct Access {
  static_assert(sizeof(core::Value) <= sizeof(Value::state_));

  static core::Value& Inner(const Value& value) {
    return *std::launder(reinterpret_cast<core::Value*>(
        const_cast<unsigned char*>(value.state_)));
  }
  static bool Failed(const Value& value) { return value.failed_; }

  static Value Wrap(const core::Value& inner, bool failed = false) {
    Value value;
    Inner(value) = inner;
    value.failed_ = failed;
    return value;
  }

  static void SetProgram(Model& model, core::Program* program) {
    model.program_ = program;
  }
  static Context& ContextOf(Model& model) { return model.context_; }
  static void SetSession(Context& context, void* session) {
    context.session_ = session;
  }

  // Fill its value, and then call SetStatus.
  template <typename T>
  static Result<T> NewResult() {
    return {};
  }
  // After a failure the value must be empty.
  template <typename T>
  static void SetStatus(Result<T>& result, const core::Status& status) {
    SetMessage(result.message_, status);
  }
  static void SetMessage(Message& message, const core::Status& status);
};

}  // namespace whittle::internal

#endif  // WHITTLE_RUNTIME_ACCESS_H_
