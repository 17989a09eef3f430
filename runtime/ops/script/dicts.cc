// Dicts. Keys are strings, numbers, or tensors, which match by identity.

#include <cstdint>

#include "runtime/core/dict.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/sequences.h"
#include "runtime/ops/support/text_builder.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kSelf);

// What works on one entry must not spend time on closing the gaps.
core::Sequence* Self(const OperatorCall& call) {
  return call.arg(kSelf).dict_with_gaps();
}

// The place of the key's value in the dict, or -1.
int64_t FindValue(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kKey);
  return core::FindKeyByHash(Self(call), call.arg(kKey), call.context());
}

void FailMissingKey(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kKey);
  const Value& key = call.arg(kKey);
  if (key.is(Kind::kInt)) call.Fail("KeyError: {}", key.integer());
  call.Fail("KeyError: {}",
            key.is(Kind::kString) ? key.text() : core::KindName(key.kind()));
}

void Store(OperatorCall& call, const Value& dict, const Value& key,
           const Value& value) {
  if (!call.ok()) return;
  core::Sequence* const entries = dict.dict_with_gaps();
  core::SetEntry(entries, core::FindKeyByHash(entries, key, call.context()),
                 key, value, call.context());
}

void ReturnEveryOther(OperatorCall& call, int64_t first) {
  const Value& dict = call.arg(kSelf);
  const Value list = call.NewList();
  for (int64_t i = first; i < dict.size(); i += 2) call.Append(list, dict[i]);
  call.Return(list);
}

Value EntryAt(OperatorCall& call, int64_t index) {
  Value pair[] = {Self(call)->items[index], Self(call)->items[index + 1]};
  return core::NewSequence(Kind::kTuple, pair, 2, call.context());
}

}  // namespace

void DictLength(OperatorCall& call) {
  call.Return(core::CountEntries(Self(call)));
}
void DictContains(OperatorCall& call) { call.Return(FindValue(call) >= 0); }

void DictGetItem(OperatorCall& call) {
  const int64_t index = FindValue(call);
  if (index < 0) return FailMissingKey(call);
  call.Return(Self(call)->items[index]);
}

void DictGet(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kKey, kDefaultValue);
  const int64_t index = FindValue(call);
  call.Return(index < 0 ? call.arg(kDefaultValue) : Self(call)->items[index]);
}

void DictSetItem(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kKey, kV);
  Store(call, call.arg(kSelf), call.arg(kKey), call.arg(kV));
}

void DictSetDefault(OperatorCall& call) {
  if (FindValue(call) < 0) DictSetItem(call);
  DictGet(call);
}

void DictPop(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kKey, kDefaultValue);
  const int64_t index = FindValue(call);
  if (index < 0) {
    return call.arg_count() > kDefaultValue
               ? call.Return(call.arg(kDefaultValue))
               : FailMissingKey(call);
  }
  call.Return(core::RemoveEntry(Self(call), index));
}

// TorchScript takes the first entry, where Python takes the last.
void DictPopItem(OperatorCall& call) {
  const int64_t index = core::FirstEntry(Self(call));
  if (!call.Check(index >= 0, "the dict is empty")) return;
  call.Return(EntryAt(call, index - 1));
  core::RemoveEntry(Self(call), index);
}

void DictClear(OperatorCall& call) { core::ClearDict(Self(call)); }

void DictUpdate(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kToAdd);
  // A copy, since the two may be one dict.
  const Value added = CopySequence(call, call.arg(kToAdd));
  for (int64_t i = 0; i < added.size(); i += 2)
    Store(call, call.arg(kSelf), added[i], added[i + 1]);
}

void DictKeys(OperatorCall& call) { ReturnEveryOther(call, 0); }
void DictValues(OperatorCall& call) { ReturnEveryOther(call, 1); }

void DictItems(OperatorCall& call) {
  const Value list = call.NewList();
  for (int64_t i = 0; i < call.arg(kSelf).size(); i += 2)
    call.Append(list, EntryAt(call, i));
  call.Return(list);
}

void DictCopy(OperatorCall& call) {
  call.Return(CopySequence(call, call.arg(kSelf)));
}

void DictOfPairs(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kInputs);
  const Value dict = core::NewSequence(Kind::kDict, call.context());
  const Value& pairs = call.arg(kInputs);
  for (int64_t i = 0; i < pairs.size(); ++i) {
    call.Check(pairs[i].size() == 2, "item {} is not a pair", i);
    Store(call, dict, pairs[i][0], pairs[i][1]);
  }
  call.Return(dict);
}

// A ModuleDict or ModuleList holds its modules as attributes, named by their
// key or their index. The first argument is that object, or its attributes'
// dict.
void ModuleContainerItem(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kInd);
  const Value& self = call.arg(kSelf);
  const Value& modules =
      self.is(Kind::kObject) ? self.sequence()->attributes : self;
  TextBuilder text(call);
  text.PutValue(call.arg(kInd));
  const Value name = text.Finish();
  const int64_t index =
      modules.is(Kind::kDict) ? core::FindKey(modules.sequence(), name) : -1;
  call.Check(index >= 0, "there is no module '{}'", name.text());
  call.Return(modules[index]);
}

// Each operator has one overload for each type of key.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are string literals.
// clang-format off
#define WHITTLE_FOR_KEYS(X) X("str") X("int") X("float") X("bool") X("Tensor")
#define WHITTLE_DICT(K) "Dict(" K ", t)"
#define WHITTLE_LEN(K) "aten::len.Dict_" K "(" WHITTLE_DICT(K) " self) -> int;"
#define WHITTLE_CONTAINS(K) \
  "aten::__contains__." K "(" WHITTLE_DICT(K) " dict, " K " key) -> bool;"
#define WHITTLE_GET_ITEM(K) \
  "aten::__getitem__.Dict_" K "(" WHITTLE_DICT(K) " self, " K " key) -> t(*);"
#define WHITTLE_GET(K)                                             \
  "aten::get." K "(" WHITTLE_DICT(K) " self, " K " key) -> t(*)?;" \
  "aten::get.default_" K "(" WHITTLE_DICT(K) " self, " K " key, "  \
  "t default_value) -> t(*);"
#define WHITTLE_SET_ITEM(K)                                               \
  "aten::_set_item." K "(" WHITTLE_DICT(K) "(a!) l, " K "(b -> *) idx, " \
  "t(c -> *) v) -> ();"
#define WHITTLE_SET_DEFAULT(K)                                                \
  "aten::setdefault." K "(" WHITTLE_DICT(K) "(a!) self, " K "(b -> *) key, " \
  "t(c -> *) default_value) -> t(*);"
#define WHITTLE_POP(K)                                                        \
  "aten::pop.Dict_" K "(" WHITTLE_DICT(K) "(a!) self, " K " key) -> t(*);"    \
  "aten::pop.Dict_default_" K "(" WHITTLE_DICT(K) "(a!) self, " K " key, "    \
  "t default_value) -> t(*);"                                                 \
  "aten::Delete.Dict_" K "(" WHITTLE_DICT(K) "(a!) self, " K " key) -> ();"
#define WHITTLE_POP_ITEM(K) \
  "aten::popitem." K "(" WHITTLE_DICT(K) "(a!) self) -> ((" K ", t));"
#define WHITTLE_CLEAR(K) \
  "aten::clear." K "(" WHITTLE_DICT(K) "(a!) self) -> ();"
#define WHITTLE_UPDATE(K)                              \
  "aten::update." K "(" WHITTLE_DICT(K) "(a!) self, " \
  WHITTLE_DICT(K) "(a!) to_add) -> ();"
#define WHITTLE_KEYS(K) \
  "aten::keys." K "(" WHITTLE_DICT(K) " self) -> " K "[](*);"
#define WHITTLE_VALUES(K) \
  "aten::values." K "(" WHITTLE_DICT(K) " self) -> t[](*);"
#define WHITTLE_ITEMS(K) \
  "aten::items." K "(" WHITTLE_DICT(K) " self) -> ((" K ", t)[]);"
#define WHITTLE_COPY(K)                                                        \
  "aten::copy.Dict_" K "(" WHITTLE_DICT(K) "(a) self) -> " WHITTLE_DICT(K) ";" \
  "aten::dict.Dict_" K "(" WHITTLE_DICT(K) "(a) self) -> " WHITTLE_DICT(K) ";"
#define WHITTLE_OF_PAIRS(K) \
  "aten::dict." K "((" K ", tVal)[] inputs) -> Dict(" K ", tVal);"
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(DictLength),
     DTypeRule::kNone,
     {},
     WHITTLE_FOR_KEYS(WHITTLE_LEN),
     kMetadata},
    {WHITTLE_FUNCTION(DictContains),
     DTypeRule::kNone,
     {},
     WHITTLE_FOR_KEYS(WHITTLE_CONTAINS),
     kMetadata},
    {WHITTLE_FUNCTION(DictGetItem),
     DTypeRule::kNone,
     {},
     WHITTLE_FOR_KEYS(WHITTLE_GET_ITEM),
     kContinuous},
    {WHITTLE_FUNCTION(DictGet),
     DTypeRule::kNone,
     {},
     WHITTLE_FOR_KEYS(WHITTLE_GET),
     kContinuous},
    {WHITTLE_FUNCTION(DictSetItem),
     DTypeRule::kNone,
     {},
     WHITTLE_FOR_KEYS(WHITTLE_SET_ITEM),
     kContinuous},
    {WHITTLE_FUNCTION(DictSetDefault),
     DTypeRule::kNone,
     {},
     WHITTLE_FOR_KEYS(WHITTLE_SET_DEFAULT),
     kContinuous},
    {WHITTLE_FUNCTION(DictPop),
     DTypeRule::kNone,
     {},
     WHITTLE_FOR_KEYS(WHITTLE_POP),
     kContinuous},
    {WHITTLE_FUNCTION(DictPopItem),
     DTypeRule::kNone,
     {},
     WHITTLE_FOR_KEYS(WHITTLE_POP_ITEM),
     kContinuous},
    {WHITTLE_FUNCTION(DictClear),
     DTypeRule::kNone,
     {},
     WHITTLE_FOR_KEYS(WHITTLE_CLEAR),
     kContinuous},
    {WHITTLE_FUNCTION(DictUpdate),
     DTypeRule::kNone,
     {},
     WHITTLE_FOR_KEYS(WHITTLE_UPDATE),
     kContinuous},
    {WHITTLE_FUNCTION(DictKeys),
     DTypeRule::kNone,
     {},
     WHITTLE_FOR_KEYS(WHITTLE_KEYS),
     kContinuous},
    {WHITTLE_FUNCTION(DictValues),
     DTypeRule::kNone,
     {},
     WHITTLE_FOR_KEYS(WHITTLE_VALUES),
     kContinuous},
    {WHITTLE_FUNCTION(DictItems),
     DTypeRule::kNone,
     {},
     WHITTLE_FOR_KEYS(WHITTLE_ITEMS),
     kContinuous},
    {WHITTLE_FUNCTION(DictCopy),
     DTypeRule::kNone,
     {},
     WHITTLE_FOR_KEYS(WHITTLE_COPY),
     kContinuous},
    {WHITTLE_FUNCTION(DictOfPairs),
     DTypeRule::kNone,
     {},
     "aten::dict() -> Dict(str, Tensor);" WHITTLE_FOR_KEYS(WHITTLE_OF_PAIRS),
     kContinuous},
    {WHITTLE_FUNCTION(ModuleContainerItem),
     DTypeRule::kNone,
     {},
     "prim::ModuleContainerIndex.list(Any self, int ind) -> Any;"
     "prim::ModuleContainerIndex.dict(Any self, str ind) -> Any",
     kContinuous},
};
WHITTLE_OPERATOR_FAMILY(dicts, kOperators);

}  // namespace whittle::ops
