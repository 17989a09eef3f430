#include "runtime/loader/linker.h"

#include <cstring>

#include "runtime/loader/other_formats.h"

namespace whittle::loader {
namespace {

using core::Kind;
using core::MissingOperators;
using core::OperatorUse;
using core::Program;
using core::RunContext;
using core::Value;

// Looks names up in the table, and gathers all that are missing in one message.
class Resolver {
 public:
  Resolver(const Program& program, MissingOperators missing,
           RunContext& context)
      : program_(program),
        missing_(missing),
        context_(context),
        reported_(core::NewSequence(Kind::kList, context)) {}

  void Resolve(OperatorUse& use) {
    use.entry = core::FindOperator(*program_.runtime, use.name.text());
    if (use.entry != nullptr || missing_ == MissingOperators::kAllow ||
        (reported_.size() == 0 && !context_.ok())) {
      return;
    }
    for (int64_t i = 0; i < reported_.size(); ++i) {
      if (std::strcmp(reported_[i].text(), use.name.text()) == 0) return;
    }
    context_.status.Append<ErrorCode::kNotInRuntime>(
        // NOLINTNEXTLINE(google-readability-casting)
        reported_.size() == 0 ? core::Format("this runtime lacks {}")
                              // NOLINTNEXTLINE(google-readability-casting)
                              : core::Format(", {}"),
        use.name.text());
    core::Append(reported_, use.name, context_);
  }

  bool Finish() {
    if (reported_.size() > 0) context_.status.Append(kAddThisModel);
    return context_.ok();
  }

 private:
  const Program& program_;
  const MissingOperators missing_;
  RunContext& context_;
  const Value reported_;
};

}  // namespace

bool FindRestorer(const Program& program, core::PendingState& pending) {
  const Value& type = pending.object.sequence()->type;
  if (std::strncmp(type.text(), "__torch__.torch.classes.", 24) == 0) {
    pending.custom_class.name = type;
    return true;
  }
  pending.method = core::FindMethod(program, pending.object, "__setstate__");
  return pending.method != nullptr;
}

bool Link(Program& program, MissingOperators missing, RunContext& context) {
  if (!program.module.is(Kind::kObject))
    return context.Fail("the file is damaged: it has no module");
  Resolver resolver(program, missing, context);
  for (core::Function& function : program.functions) {
    for (OperatorUse& use : function.operators) resolver.Resolve(use);
  }
  for (core::PendingState& pending : program.pending) {
    if (pending.method == nullptr) resolver.Resolve(pending.custom_class);
  }
  return resolver.Finish();
}

}  // namespace whittle::loader
