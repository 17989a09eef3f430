// Building, indexing and changing lists.

#include <algorithm>
#include <cstdint>

#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/sequences.h"

namespace whittle::ops {
namespace {

core::Vector<Value>& ItemsOfFirst(OperatorCall& call) {
  return call.arg(0).sequence()->items;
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

void ListLength(OperatorCall& call) { call.Return(call.arg(0).size()); }

void ListGetItem(OperatorCall& call) {
  const Value& list = call.arg(0);
  int64_t index = call.integer(1);
  if (WrapItemIndex(call, index, list.size())) call.Return(list[index]);
}

void ListSetItem(OperatorCall& call) {
  int64_t index = call.integer(1);
  if (WrapItemIndex(call, index, call.arg(0).size()))
    ItemsOfFirst(call)[index] = call.arg(2);
  call.Return(call.arg(0));
}

void ListAppend(OperatorCall& call) {
  call.Append(call.arg(0), call.arg(1));
  call.Return(call.arg(0));
}

void ListExtend(OperatorCall& call) {
  AppendAll(call, call.arg(0), call.arg(1));
  call.Return(call.arg(0));
}

void ListInsert(OperatorCall& call) {
  core::Vector<Value>& items = ItemsOfFirst(call);
  const int64_t size = items.size();
  int64_t index = call.integer(1);
  if (index < 0) index = std::max<int64_t>(index + size, 0);
  if (call.Append(call.arg(0), call.arg(2)) && index < size)
    MoveItem(items, size, index);
}

void ListPop(OperatorCall& call) {
  int64_t index = call.integer(1);
  if (WrapItemIndex(call, index, call.arg(0).size()))
    call.Return(TakeItem(call.arg(0), index));
}

void ListClear(OperatorCall& call) { ItemsOfFirst(call).Truncate(0); }

void ListReverse(OperatorCall& call) {
  std::reverse(ItemsOfFirst(call).begin(), ItemsOfFirst(call).end());
}

void ListCopy(OperatorCall& call) {
  call.Return(CopySequence(call, call.arg(0)));
}

void ListConcatenate(OperatorCall& call) {
  const Value list = CopySequence(call, call.arg(0));
  AppendAll(call, list, call.arg(1));
  call.Return(list);
}

void ListSlice(OperatorCall& call) {
  const Value& list = call.arg(0);
  const ItemSlice slice = SliceOfArguments(call, list.size());
  const Value part = call.NewList();
  for (int64_t i = 0; i < slice.count; ++i)
    call.Append(part, list[slice.start + i * slice.step]);
  if (call.ok()) part.sequence()->type = list.sequence()->type;
  call.Return(part);
}

void ListRepeat(OperatorCall& call) {
  const int list = call.arg(0).is(Kind::kList) ? 0 : 1;
  ReturnRepeated(call, CopySequence(call, call.arg(list)),
                 call.integer(1 - list));
}

void ListRepeatInPlace(OperatorCall& call) {
  ReturnRepeated(call, call.arg(0), call.integer(1));
}

void ListOfRange(OperatorCall& call) {
  const int64_t size = call.integer(0);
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
     kMetadata},
    {WHITTLE_FUNCTION(ListGetItem),
     DTypeRule::kNone,
     {},
     "aten::__getitem__.t(t[](a) list, int idx) -> t(*);"
     "aten::select.t(t[](a) list, int idx) -> t(*)",
     kContinuous},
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
