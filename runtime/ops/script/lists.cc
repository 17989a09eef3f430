// Building, indexing and changing lists.

#include <algorithm>
#include <cstdint>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/sequences.h"

namespace whittle::ops {
namespace {

core::Vector<Value>& ItemsOfFirst(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  return call.arg(kSelf).sequence()->items;
}

// `source` may be `list` itself.
void AppendAll(OperatorCall& call, const Value& list, const Value& source) {
  for (int64_t i = 0, size = source.size(); i < size; ++i)
    call.Append(list, source[i]);
}

// Repeats the list in place, and returns it as the result.
void ReturnRepeated(OperatorCall& call, const Value& list, int64_t times) {
  const int64_t size = list.size();
  if (size > 0 && call.Check(times <= kMaxRepeatedSize / size,
                             "cannot repeat a list {} times", times)) {
    if (times <= 0) list.sequence()->items.Truncate(0);
    for (int64_t i = 0; call.ok() && times > 1 && i < size * (times - 1); ++i)
      call.Append(list, list[i]);
  }
  call.Return(list);
}

}  // namespace

void ListLength(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA);
  call.Return(call.arg(kA).size());
}

void ListGetItem(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kList, kIdx);
  const Value& list = call.arg(kList);
  int64_t index = call.integer(kIdx);
  if (WrapItemIndex(call, index, list.size())) call.Return(list[index]);
}

void ListSetItem(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kL, kIdx, kEl);
  int64_t index = call.integer(kIdx);
  if (WrapItemIndex(call, index, call.arg(kL).size()))
    ItemsOfFirst(call)[index] = call.arg(kEl);
  call.Return(call.arg(kL));
}

void ListAppend(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kEl);
  call.Append(call.arg(kSelf), call.arg(kEl));
  call.Return(call.arg(kSelf));
}

void ListExtend(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOther);
  AppendAll(call, call.arg(kSelf), call.arg(kOther));
  call.Return(call.arg(kSelf));
}

void ListInsert(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kIdx, kEl);
  core::Vector<Value>& items = ItemsOfFirst(call);
  const int64_t size = items.size();
  int64_t index = call.integer(kIdx);
  if (index < 0) index = std::max<int64_t>(index + size, 0);
  if (call.Append(call.arg(kSelf), call.arg(kEl)) && index < size)
    MoveItem(items, size, index);
}

void ListPop(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kIdx);
  int64_t index = call.integer(kIdx);
  if (WrapItemIndex(call, index, call.arg(kSelf).size()))
    call.Return(TakeItem(call.arg(kSelf), index));
}

void ListClear(OperatorCall& call) { ItemsOfFirst(call).Truncate(0); }

void ListReverse(OperatorCall& call) {
  std::reverse(ItemsOfFirst(call).begin(), ItemsOfFirst(call).end());
}

void ListCopy(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  call.Return(CopySequence(call, call.arg(kSelf)));
}

void ListConcatenate(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA, kB);
  // In `l = l + [x]`, nothing else can see the first list.
  const Value& first = call.arg(kA);
  const Value list =
      IsUnshared(first.cell()) ? first : CopySequence(call, first);
  AppendAll(call, list, call.arg(kB));
  call.Return(list);
}

void ListSlice(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kL);
  const Value& list = call.arg(kL);
  const ItemSlice slice = SliceOfArguments(call, list.size());
  const Value part = call.NewList();
  for (int64_t i = 0; i < slice.count; ++i)
    call.Append(part, list[slice.start + i * slice.step]);
  if (call.ok()) part.sequence()->type = list.sequence()->type;
  call.Return(part);
}

void ListRepeat(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kLOrN, kNOrL);
  const bool list_first = call.arg(kLOrN).is(Kind::kList);
  ReturnRepeated(call, CopySequence(call, call.arg(list_first ? kLOrN : kNOrL)),
                 call.integer(list_first ? kNOrL : kLOrN));
}

void ListRepeatInPlace(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kL, kN);
  ReturnRepeated(call, call.arg(kL), call.integer(kN));
}

void ListOfRange(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kN);
  const int64_t size = call.integer(kN);
  call.Check(size <= kMaxRepeatedSize, "cannot list {} numbers", size);
  const Value list = call.NewList();
  for (int64_t i = 0; i < size && call.ok(); ++i) call.Append(list, i);
  call.Return(list);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(ListLength),
     DTypeRule::kNone,
     {},
     "aten::len.t(t[] a) -> int;"
     "aten::len.any(Any[] a) -> int",
     kMetadata,
     {.shape = ShapeRule::kLength}},
    {WHITTLE_FUNCTION(ListGetItem),
     DTypeRule::kNone,
     {},
     "aten::__getitem__.t(t[](a) list, int idx) -> t(*);"
     "aten::select.t(t[](a) list, int idx) -> t(*)",
     kContinuous,
     {.shape = ShapeRule::kItem}},
    {WHITTLE_FUNCTION(ListSetItem),
     DTypeRule::kNone,
     {},
     "aten::_set_item.t(t[](a!) l, int idx, t(b -> *) el) -> t[](a!)",
     kContinuous},
    {WHITTLE_FUNCTION(ListAppend),
     DTypeRule::kNone,
     {},
     "aten::append.t(t[](a!) self, t(c -> *) el) -> t[](a!)",
     kContinuous},
    {WHITTLE_FUNCTION(ListExtend),
     DTypeRule::kNone,
     {},
     "aten::extend.t(t[](a!) self, t[] other) -> ();"
     "aten::add_.t(t[](a!) self, t[] b) -> t[]",
     kContinuous},
    {WHITTLE_FUNCTION(ListInsert),
     DTypeRule::kNone,
     {},
     "aten::insert.t(t[](a!) self, int idx, t(b -> *) el) -> ()",
     kContinuous},
    {WHITTLE_FUNCTION(ListPop),
     DTypeRule::kNone,
     {},
     "aten::pop.t(t[](a!) self, int idx=-1) -> t(*);"
     "aten::Delete.t(t[](a!) self, int idx) -> ()",
     kContinuous},
    {WHITTLE_FUNCTION(ListClear),
     DTypeRule::kNone,
     {},
     "aten::clear.t(t[](a!) self) -> ()",
     kContinuous},
    {WHITTLE_FUNCTION(ListReverse),
     DTypeRule::kNone,
     {},
     "aten::reverse.t(t[](a!) self) -> ()",
     kContinuous},
    {WHITTLE_FUNCTION(ListCopy),
     DTypeRule::kNone,
     {},
     "aten::list.t(t[] l) -> t[];"
     "aten::copy.t(t[](a) self) -> t[];"
     "aten::Size(int[] sizes) -> int[]",
     kContinuous},
    {WHITTLE_FUNCTION(ListConcatenate),
     DTypeRule::kNone,
     {},
     "aten::add.t(t[] a, t[] b) -> t[]",
     kContinuous},
    {WHITTLE_FUNCTION(ListSlice),
     DTypeRule::kNone,
     {},
     "aten::slice.t(t[] l, int? start=None, int? end=None, int step=1) -> t[]",
     kContinuous},
    {WHITTLE_FUNCTION(ListRepeat),
     DTypeRule::kNone,
     {},
     "aten::mul.left_t(t[] l, int n) -> t[];"
     "aten::mul.right_(int n, t[] l) -> t[]",
     kContinuous},
    {WHITTLE_FUNCTION(ListRepeatInPlace),
     DTypeRule::kNone,
     {},
     "aten::mul_.t(t[](a!) l, int n) -> t[](a!)",
     kContinuous},
    {WHITTLE_FUNCTION(ListOfRange),
     DTypeRule::kNone,
     {},
     "prim::rangelist(int n) -> int[]",
     kPure},
};
WHITTLE_OPERATOR_FAMILY(lists, kOperators);

}  // namespace whittle::ops
