#include <cstring>
#include <new>
#include <utility>

#include "runtime/access.h"
#include "runtime/core/replay.h"
#include "runtime/core/tensor.h"
#include "runtime/interpreter/session.h"
#include "runtime/interpreter/state.h"
#include "runtime/loader/file.h"
#include "runtime/loader/loader.h"
#include "runtime/platform/memory.h"
#include "runtime/whittle.h"

namespace whittle {
namespace {

using internal::Access;

constexpr char kOutOfMemory[] = "out of memory";
constexpr char kNotLoaded[] =
    "the model is not loaded; check the results of Model::Load and NewContext";

// Gives null after failing `status`.
interpreter::Session* NewSession(const core::Program& program, Context& owner,
                                 core::Status& status) {
  void* const memory = platform::Allocate(sizeof(interpreter::Session));
  if (memory == nullptr) {
    status.OutOfMemory();
    return nullptr;
  }
  auto* const session = new (memory) interpreter::Session(program);
  Access::SetSession(owner, session);
  return session;
}

Result<Model> LoadFrom(const Runtime& runtime, const core::Value& file,
                       const char* path, const Limits& limits,
                       core::RunContext& context) {
  Result<Model> result = Access::NewResult<Model>();
  Model& model = *result;
  void* const memory =
      context.ok() ? platform::Allocate(sizeof(core::Program)) : nullptr;
  if (memory == nullptr) {
    context.status.OutOfMemory();
  } else {
    auto* const program = new (memory) core::Program{&runtime};
    program->limits = limits;
    Access::SetProgram(model, program);
    if (loader::Load(file.storage(), loader::MissingOperators::kFail, *program,
                     context)) {
      interpreter::Session* const session =
          NewSession(*program, Access::ContextOf(model), context.status);
      if (session != nullptr && runtime.features.state != nullptr)
        session->state = runtime.features.state(*program, context);
    }
    if (!context.ok() && path != nullptr) context.status.AddContext(path);
  }
  if (!context.ok()) const Model discarded = std::move(model);
  Access::SetStatus(result, context.status);
  return result;
}

}  // namespace

internal::Message::~Message() {
  if (text_ != kOutOfMemory) platform::Deallocate(const_cast<char*>(text_));
}

void Access::SetMessage(Message& message, const core::Status& status) {
  if (status.ok()) return;
  const size_t size = std::strlen(status.message()) + 1;
  void* const copy = platform::Allocate(size);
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
  platform::Deallocate(program_);
}

Result<Context> Model::NewContext(const ContextOptions& options) const {
  core::RunContext context;
  Result<Context> result = Access::NewResult<Context>();
  Context& made = *result;
  const auto* const program = static_cast<core::Program*>(program_);
  if (program == nullptr) {
    context.Fail(kNotLoaded);
  } else if (auto* session = NewSession(*program, made, context.status)) {
    // A context can be given an arena, so it plans in every runtime.
    session->planner = interpreter::CallOnPlan;
    session->state = interpreter::CopyState(*program, context);
    if (options.arena != nullptr)
      session->memory.UseArena(options.arena,
                               static_cast<int64_t>(options.arena_bytes));
    session->memory.UseThreads(options.threads);
  }
  if (!context.ok()) made = {};
  Access::SetStatus(result, context.status);
  return result;
}

Context::~Context() {
  if (session_ != nullptr)
    static_cast<interpreter::Session*>(session_)->~Session();
  platform::Deallocate(session_);
}

size_t Context::arena_bytes() const {
  const auto* const session = static_cast<interpreter::Session*>(session_);
  return session != nullptr ? session->memory.arena_size() + core::kAlignment
                            : 0;
}

Result<Value> Context::Reset() {
  core::RunContext context;
  auto* const session = static_cast<interpreter::Session*>(session_);
  if (session == nullptr) {
    context.Fail(kNotLoaded);
  } else if (!session->state.is_none()) {
    core::Value state = interpreter::CopyState(session->program, context);
    if (context.ok()) session->state = std::move(state);
    // The recorded launches hold the addresses of the old state.
    if (core::Replay* const replay = session->memory.replay)
      replay->state = core::Replay::State::kEmpty;
  }
  Result<Value> result = Access::NewResult<Value>();
  Access::SetStatus(result, context.status);
  return result;
}

Result<Value> Context::Run(const char* method, const Value* inputs,
                           size_t count) {
  core::RunContext context;
  Result<Value> result = Access::NewResult<Value>();
  auto* const session = static_cast<interpreter::Session*>(session_);
  core::Vector<core::Value> args;
  if (session == nullptr) {
    context.Fail(kNotLoaded);
  } else if (args.Extend(static_cast<int64_t>(count), session->memory.pool) ==
             nullptr) {
    context.status.OutOfMemory();
  }
  for (int64_t i = 0; i < args.size(); ++i) {
    if (Access::Failed(inputs[i]))
      context.Fail("input {} could not be made: a bad shape, or out of memory",
                   int64_t{i});
    args[i] = Access::Inner(inputs[i]);
  }
  if (session != nullptr && context.ok()) {
    const core::Value value =
        session->Call(method != nullptr ? method : "", args.begin(),
                      static_cast<int>(count), context);
    if (context.ok()) Access::Inner(*result) = value;
  }
  Access::SetStatus(result, context.status);
  return result;
}

}  // namespace whittle
