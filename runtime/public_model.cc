#include <cstdlib>
#include <cstring>
#include <new>

#include "runtime/access.h"
#include "runtime/core/dense_copy.h"
#include "runtime/core/tensor.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/loader/file.h"
#include "runtime/loader/loader.h"
#include "runtime/whittle.h"

namespace whittle {
namespace {

using internal::Access;

constexpr char kOutOfMemory[] = "out of memory";

Result<Model> LoadFrom(const Runtime& runtime, const core::Value& file,
                       const char* path, core::Status& status) {
  Model model;
  void* const memory =
      status.ok() ? std::malloc(sizeof(core::Program)) : nullptr;
  if (memory == nullptr) {
    status.OutOfMemory();
  } else {
    auto* const program = new (memory) core::Program{&runtime};
    Access::SetProgram(model, program);
    const bool loaded =
        loader::Load(file.storage(), loader::MissingOperators::kFail, *program,
                     status) &&
        interpreter::RestoreState(*program, nullptr, status);
    if (!loaded && path != nullptr) status.AddContext(path);
  }
  return Access::MakeResult(std::move(model), status);
}

}  // namespace

internal::Message::~Message() {
  if (text_ != kOutOfMemory) std::free(const_cast<char*>(text_));
}

void Access::SetMessage(Message& message, const core::Status& status) {
  const size_t size = std::strlen(status.message()) + 1;
  void* const copy = std::malloc(size);
  message.text_ =
      copy != nullptr
          ? static_cast<char*>(std::memcpy(copy, status.message(), size))
          : kOutOfMemory;
}

Result<Model> Model::Load(const Runtime& runtime, const char* path) {
  core::Status status;
  return LoadFrom(runtime, loader::MapFile(path != nullptr ? path : "", status),
                  path, status);
}

Result<Model> Model::Load(const Runtime& runtime, const void* buffer,
                          size_t size) {
  core::Status status;
  const int64_t length = buffer != nullptr ? static_cast<int64_t>(size) : 0;
  return LoadFrom(runtime,
                  core::NewBorrowedStorage(buffer, length, nullptr, status),
                  nullptr, status);
}

Model::~Model() {
  if (program_ != nullptr) static_cast<core::Program*>(program_)->~Program();
  std::free(program_);
}

Result<Value> Model::Run(const char* method, const Value* inputs,
                         size_t count) {
  core::Status status;
  if (program_ == nullptr)
    status.Fail("the model is not loaded; check the result of Model::Load");
  core::Vector<core::Value> args;
  for (size_t i = 0; i < count; ++i) {
    if (Access::Failed(inputs[i]))
      status.Fail("input {} could not be made: a bad shape, or out of memory",
                  i);
    // A copy, so that a model that changes a list or a shape in place leaves
    // the caller's valid.
    if (!args.Append(core::DenseCopy(Access::Inner(inputs[i]), status)))
      status.OutOfMemory();
  }
  core::Value result;
  if (status.ok()) {
    result = interpreter::CallMethod(
        *static_cast<core::Program*>(program_), method != nullptr ? method : "",
        args.begin(), static_cast<int>(count), nullptr, status);
  }
  const Value dense = Access::Wrap(core::DenseCopy(result, status));
  return Access::MakeResult(dense, status);
}

}  // namespace whittle
