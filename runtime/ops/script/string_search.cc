// Finding, replacing, splitting and stripping in strings.

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/text_builder.h"

namespace whittle::ops {
namespace {

// A part of the first argument, in which the second is looked for.
class Search {
  WHITTLE_ARGUMENTS(kSelf, kSubstr, kStart, kEnd);

 public:
  explicit Search(OperatorCall& call)
      : end(call.arg(kSelf).string()->size),
        pattern_size(call.given(kSubstr) ? call.arg(kSubstr).string()->size
                                         : 0),
        call_(call) {}

  // Narrows it to the `start` and `end` arguments. Unlike Python, TorchScript
  // takes an end of -1 to include the last character.
  static Search Bounded(OperatorCall& call) {
    Search search(call);
    const int64_t size = search.end;
    const int64_t first = call.integer(kStart);
    const int64_t last = call.integer(kEnd);
    search.start =
        std::clamp<int64_t>(first < 0 ? first + size : first, 0, size);
    search.end =
        std::clamp(last < 0 ? last + size + 1 : last, search.start, size);
    return search;
  }

  bool MatchesAt(int64_t place) const {
    return place >= start && place + pattern_size <= end &&
           std::memcmp(call_.text(kSelf) + place, call_.text(kSubstr),
                       pattern_size) == 0;
  }

  // The place of the first or the last match, or -1.
  int64_t Find(bool last = false) const {
    for (int64_t i = 0; i <= end - start; ++i) {
      const int64_t place = last ? end - i : start + i;
      if (MatchesAt(place)) return place;
    }
    return -1;
  }

  bool CheckPattern() const {
    return call_.Check(pattern_size > 0, "cannot look for an empty string");
  }

  Value Part(int64_t from, int64_t to) const {
    return call_.NewString(call_.text(kSelf) + from, to - from);
  }

  int64_t start = 0;
  int64_t end;
  const int64_t pattern_size;

 private:
  OperatorCall& call_;
};

void ReturnIndex(OperatorCall& call, bool last) {
  WHITTLE_ARGUMENTS(kSelf, kSubstr);
  const int64_t place = Search::Bounded(call).Find(last);
  call.Check(place >= 0, "'{}' is not in the string", call.text(kSubstr));
  call.Return(place);
}

// Cuts at each match, but at most `cuts` times unless that is negative.
Value SplitAtMatches(OperatorCall& call, int64_t cuts, bool from_end) {
  Search search(call);
  Value parts = call.NewList();
  if (!search.CheckPattern()) return parts;
  for (; cuts != 0; --cuts) {
    const int64_t place = search.Find(from_end);
    if (place < 0) break;
    if (from_end) {
      call.Append(parts, search.Part(place + search.pattern_size, search.end));
      search.end = place;
    } else {
      call.Append(parts, search.Part(search.start, place));
      search.start = place + search.pattern_size;
    }
  }
  if (call.Append(parts, search.Part(search.start, search.end)) && from_end) {
    std::reverse(parts.sequence()->items.begin(),
                 parts.sequence()->items.end());
  }
  return parts;
}

Value SplitAtSpaces(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf);
  Search search(call);
  Value parts = call.NewList();
  for (int64_t i = 0; i <= search.end; ++i) {
    const char c = i < search.end ? call.text(kSelf)[i] : ' ';
    if (c != ' ' && (c < '\t' || c > '\r')) continue;
    if (i > search.start) call.Append(parts, search.Part(search.start, i));
    search.start = i + 1;
  }
  return parts;
}

void ReturnPartition(OperatorCall& call, bool last) {
  const Search search(call);
  search.CheckPattern();
  int64_t from = search.Find(last);
  int64_t to = from + search.pattern_size;
  if (from < 0) from = to = last ? 0 : search.end;
  call.Return(search.Part(0, from));
  call.Return(search.Part(from, to));
  call.Return(search.Part(to, search.end));
}

void ReturnStripped(OperatorCall& call, bool left, bool right) {
  WHITTLE_ARGUMENTS(kSelf, kChars);
  Search rest(call);
  const auto strips = [&](int64_t place) {
    return rest.start < rest.end &&
           std::memchr(call.text(kChars), call.text(kSelf)[place],
                       rest.pattern_size) != nullptr;
  };
  while (left && strips(rest.start)) ++rest.start;
  while (right && strips(rest.end - 1)) --rest.end;
  call.Return(rest.Part(rest.start, rest.end));
}

}  // namespace

void StringFind(OperatorCall& call) {
  call.Return(Search::Bounded(call).Find());
}
void StringFindLast(OperatorCall& call) {
  call.Return(Search::Bounded(call).Find(/*last=*/true));
}
void StringIndex(OperatorCall& call) { ReturnIndex(call, /*last=*/false); }
void StringLastIndex(OperatorCall& call) { ReturnIndex(call, /*last=*/true); }

void StringStartsWith(OperatorCall& call) {
  const Search search = Search::Bounded(call);
  call.Return(search.MatchesAt(search.start));
}
void StringEndsWith(OperatorCall& call) {
  const Search search = Search::Bounded(call);
  call.Return(search.MatchesAt(search.end - search.pattern_size));
}

void StringCount(OperatorCall& call) {
  Search search = Search::Bounded(call);
  if (!search.CheckPattern()) return;
  int64_t count = 0;
  for (int64_t place = search.Find(); place >= 0; place = search.Find()) {
    search.start = place + search.pattern_size;
    ++count;
  }
  call.Return(count);
}

void StringReplace(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kOld, kNew, kMax);
  const Value parts =
      SplitAtMatches(call, call.integer(kMax), /*from_end=*/false);
  call.Return(Joined(call, parts, call.arg(kNew)));
}

void StringSplit(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSeparator, kMax);
  call.Return(call.given(kSeparator)
                  ? SplitAtMatches(call, call.integer(kMax), /*from_end=*/false)
                  : SplitAtSpaces(call));
}
void StringSplitFromEnd(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kSeparator, kMax);
  call.Return(SplitAtMatches(call, call.integer(kMax), /*from_end=*/true));
}

void StringPartition(OperatorCall& call) {
  ReturnPartition(call, /*last=*/false);
}
void StringPartitionAtLast(OperatorCall& call) {
  ReturnPartition(call, /*last=*/true);
}

void StringStrip(OperatorCall& call) { ReturnStripped(call, true, true); }
void StringStripLeft(OperatorCall& call) { ReturnStripped(call, true, false); }
void StringStripRight(OperatorCall& call) { ReturnStripped(call, false, true); }

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(StringFind),
     DTypeRule::kNone,
     {},
     "aten::find(str self, str substr, int start=0, int end=-1) -> int",
     kPure},
    {WHITTLE_FUNCTION(StringFindLast),
     DTypeRule::kNone,
     {},
     "aten::rfind(str self, str substr, int start=0, int end=-1) -> int",
     kPure},
    {WHITTLE_FUNCTION(StringIndex),
     DTypeRule::kNone,
     {},
     "aten::index.str(str self, str substr, int start=0, int end=-1) -> int",
     kPure},
    {WHITTLE_FUNCTION(StringLastIndex),
     DTypeRule::kNone,
     {},
     "aten::rindex(str self, str substr, int start=0, int end=-1) -> int",
     kPure},
    {WHITTLE_FUNCTION(StringStartsWith),
     DTypeRule::kNone,
     {},
     "aten::startswith(str self, str substr, int start=0, int end=-1) -> bool",
     kPure},
    {WHITTLE_FUNCTION(StringEndsWith),
     DTypeRule::kNone,
     {},
     "aten::endswith(str self, str substr, int start=0, int end=-1) -> bool",
     kPure},
    {WHITTLE_FUNCTION(StringCount),
     DTypeRule::kNone,
     {},
     "aten::count(str self, str substr, int start=0, int end=-1) -> int",
     kPure},
    {WHITTLE_FUNCTION(StringReplace),
     DTypeRule::kNone,
     {},
     "aten::replace(str self, str old, str new, int max=-1) -> str",
     kPure},
    {WHITTLE_FUNCTION(StringSplit),
     DTypeRule::kNone,
     {},
     "aten::split.str(str self, str? separator=None, int max=-1) -> str[]",
     kPure},
    {WHITTLE_FUNCTION(StringSplitFromEnd),
     DTypeRule::kNone,
     {},
     "aten::rsplit(str self, str separator=\" \", int max=-1) -> str[]",
     kPure},
    {WHITTLE_FUNCTION(StringPartition),
     DTypeRule::kNone,
     {},
     "aten::partition(str self, str separator) -> (str, str, str)",
     kPure},
    {WHITTLE_FUNCTION(StringPartitionAtLast),
     DTypeRule::kNone,
     {},
     "aten::rpartition(str self, str separator) -> (str, str, str)",
     kPure},
    {WHITTLE_FUNCTION(StringStrip),
     DTypeRule::kNone,
     {},
     "aten::strip(str self, str chars=\" \\n\\t\\f\\v\") -> str",
     kPure},
    {WHITTLE_FUNCTION(StringStripLeft),
     DTypeRule::kNone,
     {},
     "aten::lstrip(str self, str chars=\" \\n\\t\\f\\v\") -> str",
     kPure},
    {WHITTLE_FUNCTION(StringStripRight),
     DTypeRule::kNone,
     {},
     "aten::rstrip(str self, str chars=\" \\n\\t\\f\\v\") -> str",
     kPure},
};
WHITTLE_OPERATOR_FAMILY(string_search, kOperators);

}  // namespace whittle::ops
