#include <cstdlib>
#include <cstring>
#include <new>

#include "runtime/access.h"
#include "runtime/core/tensor.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/interpreter/session.h"
#include "runtime/interpreter/state.h"
#include "runtime/loader/file.h"
#include "runtime/loader/loader.h"
#include "runtime/whittle.h"

namespace whittle {
namespace {

using internal::Access;

constexpr char kOutOfMemory[] = "out of memory";
constexpr char kNotLoaded[] =
    "the model is not loaded; check the results of Model::Load and NewContext";

Context MakeContext(const core::Program& program, const ContextOptions& options,
                    core::RunContext& context) {
  Context made;
  void* const memory = std::malloc(sizeof(interpreter::Session));
  if (memory == nullptr) {
    context.status.OutOfMemory();
    return made;
  }
  auto* const session = new (memory) interpreter::Session(program);
  Access::SetSession(made, session);
  session->state = interpreter::CopyState(program, context);
  if (options.arena != nullptr)
    session->memory.UseArena(options.arena,
                             static_cast<int64_t>(options.arena_bytes));
  session->memory.UseThreads(options.threads);
  return made;
}

Result<Model> LoadFrom(const Runtime& runtime, const core::Value& file,
                       const char* path, const Limits& limits,
                       core::RunContext& context) {
  Model model;
  void* const memory =
      context.ok() ? std::malloc(sizeof(core::Program)) : nullptr;
  if (memory == nullptr) {
    context.status.OutOfMemory();
  } else {
    auto* const program = new (memory) core::Program{&runtime};
    program->limits = limits;
    Access::SetProgram(model, program);
    const bool loaded =
        loader::Load(file.storage(), loader::MissingOperators::kFail, *program,
                     context) &&
        interpreter::RestoreState(*program, nullptr, context);
    if (loaded) Access::ContextOf(model) = MakeContext(*program, {}, context);
    if (!loaded && path != nullptr) context.status.AddContext(path);
  }
  return Access::MakeResult(std::move(model), context.status);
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
  message.code_ = copy != nullptr ? status.code() : ErrorCode::kOutOfMemory;
}

Result<Model> Model::Load(const Runtime& runtime, const char* path,
                          const Limits& limits) {
  core::RunContext context;
  return LoadFrom(runtime,
                  loader::MapFile(path != nullptr ? path : "", context), path,
                  limits, context);
}

Result<Model> Model::Load(const Runtime& runtime, const void* buffer,
                          size_t size, const Limits& limits) {
  core::RunContext context;
  const int64_t length = buffer != nullptr ? static_cast<int64_t>(size) : 0;
  return LoadFrom(runtime,
                  core::NewBorrowedStorage(buffer, length, nullptr, context),
                  nullptr, limits, context);
}

Model::~Model() {
  if (program_ != nullptr) static_cast<core::Program*>(program_)->~Program();
  std::free(program_);
}

Result<Context> Model::NewContext(const ContextOptions& options) const {
  core::RunContext context;
  Context made;
  if (program_ == nullptr) {
    context.Fail(kNotLoaded);
  } else {
    made =
        MakeContext(*static_cast<core::Program*>(program_), options, context);
  }
  return Access::MakeResult(std::move(made), context.status);
}

Context::~Context() {
  if (session_ != nullptr)
    static_cast<interpreter::Session*>(session_)->~Session();
  std::free(session_);
}

size_t Context::arena_bytes() const {
  const auto* const session = static_cast<interpreter::Session*>(session_);
  return session != nullptr ? session->memory.arena_size() + core::kAlignment
                            : 0;
}

Result<Value> Context::Run(const char* method, const Value* inputs,
                           size_t count) {
  core::RunContext context;
  auto* const session = static_cast<interpreter::Session*>(session_);
  if (session == nullptr) {
    context.Fail(kNotLoaded);
    return Access::MakeResult(Value(), context.status);
  }
  core::Vector<core::Value> args;
  if (args.Extend(static_cast<int64_t>(count), session->memory.pool) == nullptr)
    context.status.OutOfMemory();
  for (size_t i = 0; i < count && context.ok(); ++i) {
    if (Access::Failed(inputs[i]))
      context.Fail("input {} could not be made: a bad shape, or out of memory",
                   i);
    args[static_cast<int64_t>(i)] = Access::Inner(inputs[i]);
  }
  core::Value result;
  if (context.ok()) {
    result = session->Call(method != nullptr ? method : "", args.begin(),
                           static_cast<int>(count), context);
  }
  return Access::MakeResult(Access::Wrap(result), context.status);
}

}  // namespace whittle
