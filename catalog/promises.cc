#include "catalog/promises.h"

#include <algorithm>
#include <span>

namespace whittle::catalog {
namespace {

bool IsAmong(const Argument& argument, std::span<const char* const> names) {
  return std::ranges::any_of(names, [&](const char* name) {
    return name != nullptr && argument.name == name;
  });
}

// Whether the type is a variable such as `t`, a tuple, a dict or an object.
bool IsGeneric(const Argument& argument) {
  return argument.element_type() != "Tensor" && !argument.is_plain();
}

bool IsTensorList(const Argument& argument) {
  return argument.element_type() == "Tensor" && argument.is_container();
}

bool HoldsItems(const Argument& argument) {
  return IsGeneric(argument) || IsTensorList(argument);
}

bool IsWildcard(const Argument& argument) {
  return argument.alias.is_wildcard() || argument.item_alias.is_wildcard();
}

}  // namespace

ops::Promises PromisesOf(const Operator& op, const KnownArguments& known) {
  const ops::Proviso& proviso = op.declaration->traits.proviso;
  for (int i = 0; i < std::ssize(op.schema.arguments); ++i) {
    if (IsAmong(op.schema.arguments[i], proviso.arguments) &&
        proviso.applies(known(i)))
      return op.declaration->promises - proviso.withdrawn;
  }
  return op.declaration->promises;
}

bool MayWrite(const Operator& op, int argument, const KnownArguments& known) {
  if (!op.declaration->promises.Include(ops::kWritesAsDeclared)) return true;
  if (argument >= std::ssize(op.schema.arguments)) return false;
  const Argument& declared = op.schema.arguments[argument];
  const ops::Writes& writes = op.declaration->traits.writes;
  if (!IsAmong(declared, writes.arguments)) return declared.is_written();
  if (const core::Value* const value = known(argument);
      value != nullptr && value->is_none())
    return false;
  const core::Value* const condition =
      writes.when != nullptr ? known(*op.schema.IndexOf(writes.when)) : nullptr;
  return condition == nullptr || condition->flag();
}

bool MovesItems(const Schema& schema) {
  return std::ranges::any_of(schema.results, IsGeneric) ||
         std::ranges::any_of(schema.results, IsWildcard) ||
         (std::ranges::any_of(schema.results, IsTensorList) &&
          std::ranges::any_of(schema.arguments, HoldsItems)) ||
         std::ranges::any_of(schema.arguments, [](const Argument& argument) {
           return argument.is_written() && HoldsItems(argument);
         });
}

bool MayReturn(const Argument& argument, const Argument& result) {
  // `list += other` returns the list, and its schema does not say so.
  const bool extends = argument.is_written() && argument.is_container() &&
                       result.type == argument.type;
  return extends || argument.alias.Overlaps(result.alias);
}

}  // namespace whittle::catalog
