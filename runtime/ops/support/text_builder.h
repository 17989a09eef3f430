#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_TEXT_BUILDER_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_TEXT_BUILDER_H_

#include <cstdint>

#include "runtime/core/vector.h"
#include "runtime/ops/support/declaration.h"

namespace whittle::ops {

// Puts a string together. Running out of memory fails the call.
class TextBuilder {
 public:
  explicit TextBuilder(OperatorCall& call) : call_(call) {
    if (text_.Extend(0, call.context().pool()) == nullptr)
      call.status().OutOfMemory();
  }

  void Put(const char* data, int64_t size);
  void Put(const char* text);
  // The value must be a string.
  void PutString(const Value& string);
  void PutInteger(int64_t number);
  // `format` is printf's, for one double.
  void PutReal(const char* format, double number);
  // As TorchScript prints it, except that a tensor shows only its dtype and
  // shape: so a message needs no element of it.
  void PutValue(const Value& value, int depth = 0);

  Value Finish() { return call_.NewString(text_.begin(), text_.size()); }

 private:
  OperatorCall& call_;
  // Grow is Extend without the zeroing, which goes byte by byte.
  struct Text : core::Vector<char> {
    using Vector::Grow;
  } text_;
};

// A list of strings as one, with the string `separator` between them.
Value Joined(OperatorCall& call, const Value& parts, const Value& separator);

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_TEXT_BUILDER_H_
