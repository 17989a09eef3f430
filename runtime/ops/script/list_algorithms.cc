// Searching, comparing, summing and sorting the items of lists.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/sequences.h"

namespace whittle::ops {
namespace {

using ItemOrder = Ordering (*)(OperatorCall&, const Value&, const Value&);

WHITTLE_ARGUMENTS(kSelf);

// For numbers and strings; items of other kinds equal none of those. It links
// less than OrderOfValues does.
bool ItemsEqual(const Value& a, const Value& b) {
  if (a.kind() == b.kind()) return core::IsSameKey(a, b);
  return a.is_number() && b.is_number() &&
         OrderOfNumbers(a, b) == Ordering::kEqual;
}

bool ListsEqual(const Value& a, const Value& b) {
  bool equal = a.size() == b.size();
  for (int64_t i = 0; equal && i < a.size(); ++i)
    equal = ItemsEqual(a[i], b[i]);
  return equal;
}

// Where the item is in the list, or -1.
int64_t FindItem(const OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kEl);
  const core::Vector<Value>& items = call.arg(kSelf).sequence()->items;
  const Value& wanted = call.arg(kEl);
  for (int64_t i = 0; i < items.size(); ++i) {
    if (ItemsEqual(items[i], wanted)) return i;
  }
  return -1;
}

int64_t FindItemOrFail(OperatorCall& call) {
  const int64_t index = FindItem(call);
  call.Check(index >= 0, "the item is not in the list");
  return index;
}

int64_t CountTrueItems(const Value& list) {
  int64_t count = 0;
  for (const Value& item : list.sequence()->items) {
    if (item.is(Kind::kString) ? item.string()->size > 0 : item.flag()) ++count;
  }
  return count;
}

void ReturnExtremeItem(OperatorCall& call, Ordering better) {
  const Value& list = call.arg(kSelf);
  call.Check(list.size() > 0, "the list is empty");
  int64_t best = 0;
  for (int64_t i = 1; i < list.size(); ++i) {
    if (OrderOfNumbers(list[i], list[best]) == better) best = i;
  }
  call.Return(list[best]);
}

void ReturnExtremeList(OperatorCall& call, Ordering better) {
  WHITTLE_ARGUMENTS(kL, kR);
  const bool second = OrderOfValues(call, call.arg(kR), call.arg(kL)) == better;
  call.Return(call.arg(second ? kR : kL));
}

Ordering OrderOfTensors(OperatorCall& call, const Value& a, const Value& b) {
  return OrderOfNumbers(ReadItem(call, a.tensor()), ReadItem(call, b.tensor()));
}

// A merge sort: stable as Python's is, and safe whatever NaN does to the order.
void SortItems(OperatorCall& call, const Value& list, ItemOrder order) {
  WHITTLE_ARGUMENTS(kSelf, kReverse);
  const Ordering ahead =
      call.flag(kReverse) ? Ordering::kGreater : Ordering::kLess;
  const int64_t size = list.size();
  for (int64_t run = 1; run < size; run *= 2) {
    const Value runs = CopySequence(call, list);
    if (!call.ok()) return;
    for (int64_t start = 0; start < size; start += 2 * run) {
      const int64_t middle = std::min(start + run, size);
      const int64_t end = std::min(middle + run, size);
      for (int64_t i = start, left = start, right = middle; i < end; ++i) {
        const bool from_right =
            left == middle ||
            (right < end && order(call, runs[right], runs[left]) == ahead);
        list.sequence()->items[i] = runs[from_right ? right++ : left++];
      }
    }
  }
}

void ReturnSorted(OperatorCall& call, ItemOrder order) {
  WHITTLE_ARGUMENTS(kInput);
  const Value list = CopySequence(call, call.arg(kInput));
  SortItems(call, list, order);
  call.Return(list);
}

}  // namespace

void ListEq(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA, kB);
  call.Return(ListsEqual(call.arg(kA), call.arg(kB)));
}
void ListNe(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kA, kB);
  call.Return(!ListsEqual(call.arg(kA), call.arg(kB)));
}

void ListContains(OperatorCall& call) { call.Return(FindItem(call) >= 0); }
void ListIndex(OperatorCall& call) { call.Return(FindItemOrFail(call)); }

void ListRemove(OperatorCall& call) {
  const int64_t index = FindItemOrFail(call);
  if (index >= 0) TakeItem(call.arg(kSelf), index);
}

void ListCount(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kEl);
  int64_t count = 0;
  for (const Value& item : call.arg(kSelf).sequence()->items) {
    if (ItemsEqual(item, call.arg(kEl))) ++count;
  }
  call.Return(count);
}

void ListAny(OperatorCall& call) {
  call.Return(CountTrueItems(call.arg(kSelf)) > 0);
}
void ListAll(OperatorCall& call) {
  call.Return(CountTrueItems(call.arg(kSelf)) == call.arg(kSelf).size());
}

void ListSumInts(OperatorCall& call) {
  int64_t sum = 0;
  for (const Value& item : call.arg(kSelf).sequence()->items)
    sum += item.integer();
  call.Return(sum);
}

void ListSumFloats(OperatorCall& call) {
  double sum = 0;
  for (const Value& item : call.arg(kSelf).sequence()->items)
    sum += item.real();
  call.Return(sum);
}

void ListMin(OperatorCall& call) { ReturnExtremeItem(call, Ordering::kLess); }
void ListMax(OperatorCall& call) {
  ReturnExtremeItem(call, Ordering::kGreater);
}
void LesserList(OperatorCall& call) {
  ReturnExtremeList(call, Ordering::kLess);
}
void GreaterList(OperatorCall& call) {
  ReturnExtremeList(call, Ordering::kGreater);
}

void ListSort(OperatorCall& call) {
  SortItems(call, call.arg(kSelf), OrderOfValues);
}
void ListSorted(OperatorCall& call) { ReturnSorted(call, OrderOfValues); }
void TensorListSort(OperatorCall& call) {
  SortItems(call, call.arg(kSelf), OrderOfTensors);
}
void TensorListSorted(OperatorCall& call) {
  ReturnSorted(call, OrderOfTensors);
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(ListEq),
     DTypeRule::kNone,
     {},
     "aten::eq.int_list(int[] a, int[] b) -> bool;"
     "aten::eq.float_list(float[] a, float[] b) -> bool;"
     "aten::eq.bool_list(bool[] a, bool[] b) -> bool;"
     "aten::eq.str_list(str[] a, str[] b) -> bool",
     kPure,
     {.shape = ShapeRule::kEquals}},
    {WHITTLE_FUNCTION(ListNe),
     DTypeRule::kNone,
     {},
     "aten::ne.int_list(int[] a, int[] b) -> bool;"
     "aten::ne.float_list(float[] a, float[] b) -> bool;"
     "aten::ne.bool_list(bool[] a, bool[] b) -> bool;"
     "aten::ne.str_list(str[] a, str[] b) -> bool",
     kPure,
     {.shape = ShapeRule::kDiffers}},
    {WHITTLE_FUNCTION(ListContains),
     DTypeRule::kNone,
     {},
     "aten::__contains__.int_list(int[] l, int item) -> bool;"
     "aten::__contains__.float_list(float[] l, float item) -> bool;"
     "aten::__contains__.str_list(str[] l, str item) -> bool",
     kPure},
    {WHITTLE_FUNCTION(ListIndex),
     DTypeRule::kNone,
     {},
     "aten::index.list_int(int[] self, int el) -> int;"
     "aten::index.list_float(float[] self, float el) -> int;"
     "aten::index.list_bool(bool[] self, bool el) -> int;"
     "aten::index.list_str(str[] self, str el) -> int",
     kPure},
    {WHITTLE_FUNCTION(ListRemove),
     DTypeRule::kNone,
     {},
     "aten::remove.int(int[](a!) self, int el) -> ();"
     "aten::remove.float(float[](a!) self, float el) -> ();"
     "aten::remove.bool(bool[](a!) self, bool el) -> ();"
     "aten::remove.str(str[](a!) self, str el) -> ()",
     kPure},
    {WHITTLE_FUNCTION(ListCount),
     DTypeRule::kNone,
     {},
     "aten::count.int(int[] self, int el) -> int;"
     "aten::count.float(float[] self, float el) -> int;"
     "aten::count.bool(bool[] self, bool el) -> int;"
     "aten::count.str(str[] self, str el) -> int",
     kPure},
    {WHITTLE_FUNCTION(ListAny),
     DTypeRule::kNone,
     {},
     "aten::any.int(int[] self) -> bool;"
     "aten::any.float(float[] self) -> bool;"
     "aten::any.bool(bool[] self) -> bool;"
     "aten::any.str(str[] self) -> bool",
     kPure},
    {WHITTLE_FUNCTION(ListAll),
     DTypeRule::kNone,
     {},
     "aten::all.int(int[] self) -> bool;"
     "aten::all.float(float[] self) -> bool;"
     "aten::all.bool(bool[] self) -> bool",
     kPure},
    {WHITTLE_FUNCTION(ListSumInts),
     DTypeRule::kNone,
     {},
     "aten::sum.int(int[] self) -> int;"
     "aten::sum.bool(bool[] self) -> int",
     kPure},
    {WHITTLE_FUNCTION(ListSumFloats),
     DTypeRule::kNone,
     {},
     "aten::sum.float(float[] self) -> float",
     kPure},
    {WHITTLE_FUNCTION(ListMin),
     DTypeRule::kNone,
     {},
     "prim::min.self_int(int[] self) -> int;"
     "prim::min.self_float(float[] self) -> float;"
     "prim::min.self_bool(bool[] self) -> bool",
     kPure},
    {WHITTLE_FUNCTION(ListMax),
     DTypeRule::kNone,
     {},
     "prim::max.self_int(int[] self) -> int;"
     "prim::max.self_float(float[] self) -> float;"
     "prim::max.self_bool(bool[] self) -> bool",
     kPure},
    {WHITTLE_FUNCTION(LesserList),
     DTypeRule::kNone,
     {},
     "prim::min.int_list(int[] l, int[] r) -> int[];"
     "prim::min.float_list(float[] l, float[] r) -> float[];"
     "prim::min.bool_list(bool[] l, bool[] r) -> bool[]",
     kPure - kAliasesAsDeclared},
    {WHITTLE_FUNCTION(GreaterList),
     DTypeRule::kNone,
     {},
     "prim::max.int_list(int[] l, int[] r) -> int[];"
     "prim::max.float_list(float[] l, float[] r) -> float[];"
     "prim::max.bool_list(bool[] l, bool[] r) -> bool[]",
     kPure - kAliasesAsDeclared},
    {WHITTLE_FUNCTION(ListSort),
     DTypeRule::kNone,
     {},
     "aten::sort.int(int[](a!) self, bool reverse=False) -> ();"
     "aten::sort.float(float[](a!) self, bool reverse=False) -> ();"
     "aten::sort.bool(bool[](a!) self, bool reverse=False) -> ();"
     "aten::sort.str(str[](a!) self, bool reverse=False) -> ();"
     "aten::sort.any(t[](a!) self, bool reverse=False) -> ()",
     kPure},
    {WHITTLE_FUNCTION(ListSorted),
     DTypeRule::kNone,
     {},
     "aten::sorted.int(int[](a) input) -> int[];"
     "aten::sorted.float(float[](a) input) -> float[];"
     "aten::sorted.bool(bool[](a) input) -> bool[];"
     "aten::sorted.str(str[](a) input) -> str[];"
     "aten::sorted.any(t[](a) self) -> t[]",
     kPure},
    {WHITTLE_FUNCTION(TensorListSort),
     DTypeRule::kNone,
     {},
     "aten::sort.Tensor(Tensor[](a!) self, bool reverse=False) -> ()",
     kPure,
     {.reads_data = true}},
    {WHITTLE_FUNCTION(TensorListSorted),
     DTypeRule::kNone,
     {},
     "aten::sorted.Tensor(Tensor[](a) input) -> Tensor[]",
     kPure,
     {.reads_data = true}},
};
WHITTLE_OPERATOR_FAMILY(list_algorithms, kOperators);

}  // namespace whittle::ops
