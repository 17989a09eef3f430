#include "sizer/diff.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sizer/breakdown.h"
#include "sizer/members.h"
#include "sizer/names/names.h"
#include "sizer/report.h"

namespace whittle::sizer {
namespace {

using Changes = google::protobuf::RepeatedPtrField<v1::Change>;
using Costs = google::protobuf::RepeatedPtrField<v1::Cost>;

// One name's sizes in one report.
struct Side {
  bool present = false;
  int64_t bytes = 0;
  int64_t memory_bytes = 0;
  // Counted only if the other report has the name too.
  int64_t shared_bytes = 0;
};

struct Pair {
  Side sides[2];  // Base, then head.
  bool strippable = true;
};

using Pairs = std::map<std::string, Pair, std::less<>>;

int64_t Magnitude(const v1::Change& change) {
  return std::max(std::abs(change.delta_bytes()),
                  std::abs(change.memory_delta_bytes()));
}

void SortChanges(Changes& changes) {
  std::stable_sort(changes.pointer_begin(), changes.pointer_end(),
                   [](const v1::Change* a, const v1::Change* b) {
                     return Magnitude(*a) > Magnitude(*b);
                   });
}

void ListChanges(const Pairs& pairs, Changes& changes) {
  for (const auto& [name, pair] : pairs) {
    const auto& [base, head] = pair.sides;
    const bool in_both = base.present && head.present;
    const int64_t before = base.bytes + (in_both ? base.shared_bytes : 0);
    const int64_t after = head.bytes + (in_both ? head.shared_bytes : 0);
    const int64_t memory_delta = head.memory_bytes - base.memory_bytes;
    if (in_both && before == after && memory_delta == 0) continue;

    v1::Change change = MakeChange(name, before, after);
    change.set_memory_delta_bytes(memory_delta);
    change.set_strippable(pair.strippable);
    const bool grew = before == after ? memory_delta > 0 : after > before;
    change.set_kind(!base.present   ? v1::Change::ADDED
                    : !head.present ? v1::Change::REMOVED
                    : grew          ? v1::Change::GROWN
                                    : v1::Change::SHRUNK);
    changes.Add(std::move(change));
  }
  SortChanges(changes);
}

void DiffParts(const v1::Report& base, const v1::Report& head,
               Dimension dimension, Changes& changes) {
  Pairs pairs;
  for (const int side : {0, 1}) {
    const v1::Report& report = side == 0 ? base : head;
    // The ".1" of a tensor's name is no compiler's suffix.
    const bool has_suffixes = dimension == Dimension::kSymbol &&
                              report.subject() != v1::SUBJECT_MODEL;
    for (const Sum& sum : SumBy(report, dimension)) {
      Pair& pair =
          pairs[has_suffixes ? StableName(sum.name) : std::string(sum.name)];
      pair.strippable = pair.strippable && sum.strippable;
      pair.sides[side].present = true;
      pair.sides[side].bytes += sum.file_bytes;
      pair.sides[side].memory_bytes += sum.memory_bytes;
    }
  }
  ListChanges(pairs, changes);
}

void DiffCosts(const Costs& base, const Costs& head, Changes& changes) {
  Pairs pairs;
  for (const int side : {0, 1}) {
    for (const v1::Cost& cost : side == 0 ? base : head) {
      Pair& pair = pairs[cost.name()];
      pair.strippable = false;
      pair.sides[side] = {.present = true,
                          .bytes = cost.exclusive_bytes(),
                          .shared_bytes = cost.shared_bytes()};
    }
  }
  ListChanges(pairs, changes);
}

void DiffModelFiles(const v1::Report& base, const v1::Report& head,
                    Changes& changes) {
  Pairs pairs;
  for (const int side : {0, 1}) {
    for (const v1::ModelFile& file : (side == 0 ? base : head).model_files()) {
      Pair& pair = pairs[file.name()];
      pair.strippable = false;
      pair.sides[side].present = true;
      pair.sides[side].bytes += file.file_bytes();
    }
  }
  ListChanges(pairs, changes);
}

// Of each model that the head holds. An older report has a model's size and not
// its tensors, and so has one whose symbols were dropped.
void DiffTensors(const v1::Report& base, const v1::Report& head,
                 v1::Diff& diff) {
  const v1::Report& nothing = v1::Report::default_instance();
  std::map<std::string, const v1::Report*> before;
  for (const v1::ModelFile& file : base.model_files())
    before[file.name()] = &file.report();
  for (const auto& [name, model] : ModelsOf(base)) before[name] = model;
  for (const auto& [name, model] : ModelsOf(head)) {
    const auto old = before.find(name);
    const bool is_new = old == before.end();
    if (model == &head || model->symbols().empty() ||
        (!is_new && old->second->symbols().empty()))
      continue;
    Changes changes;
    DiffParts(is_new ? nothing : *old->second, *model, Dimension::kSymbol,
              changes);
    for (v1::Change& change : changes) {
      change.set_file(name);
      diff.mutable_tensors()->Add(std::move(change));
    }
  }
  SortChanges(*diff.mutable_tensors());
}

// The members, and the parts of each binary that both packages hold.
void DiffMembers(const v1::Report& base, const v1::Report& head,
                 v1::Diff& diff) {
  const std::pair<Dimension, Changes*> lists[] = {
      {Dimension::kSymbol, diff.mutable_symbols()},
      {Dimension::kSource, diff.mutable_sources()},
      {Dimension::kPackage, diff.mutable_packages()}};
  Pairs pairs;
  for (const MemberPair& members : PairMembers(base, head)) {
    Pair& pair = pairs[members.either().name()];
    pair.strippable = false;
    bool binaries = true;
    for (const int side : {0, 1}) {
      const v1::Member* member = side == 0 ? members.base : members.head;
      binaries = binaries && member != nullptr &&
                 member->report().subject() == v1::SUBJECT_BINARY &&
                 !member->report().symbols().empty();
      if (member == nullptr) continue;
      pair.sides[side].present = true;
      pair.sides[side].bytes += member->stored_bytes();
    }
    if (!binaries) continue;
    for (const auto& [dimension, list] : lists) {
      Changes changes;
      DiffParts(members.base->report(), members.head->report(), dimension,
                changes);
      for (v1::Change& change : changes) {
        change.set_file(members.head->name());
        list->Add(std::move(change));
      }
    }
  }
  ListChanges(pairs, *diff.mutable_members());
  for (const auto& [dimension, list] : lists) SortChanges(*list);
}

std::string Quoted(const std::string& text) {
  return text.empty() ? "an unnamed one"
                      : absl::StrCat("'", Printable(text), "'");
}

}  // namespace

v1::Change MakeChange(std::string_view name, int64_t base, int64_t head) {
  v1::Change change;
  change.set_name(name);
  change.set_base_bytes(base);
  change.set_head_bytes(head);
  change.set_delta_bytes(head - base);
  if (base != 0) {
    change.set_delta_percent(100.0 * static_cast<double>(head - base) /
                             static_cast<double>(base));
  }
  change.set_kind(head == base  ? v1::Change::UNCHANGED
                  : head > base ? v1::Change::GROWN
                                : v1::Change::SHRUNK);
  return change;
}

absl::Status CheckComparable(const v1::Report& base, const v1::Report& head) {
  if (base.platform() != head.platform()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the baseline is of another platform: it was built for ",
        Quoted(base.platform()), ", and this for ", Quoted(head.platform())));
  }
  if (base.compiler() != head.compiler()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the baseline is of another compiler: it was built by ",
        Quoted(base.compiler()), ", and this by ", Quoted(head.compiler())));
  }
  if (base.compilation_mode() != head.compilation_mode() &&
      !base.compilation_mode().empty() && !head.compilation_mode().empty()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the baseline is of another compilation mode: it was built with ",
        Quoted(base.compilation_mode()), ", and this with ",
        Quoted(head.compilation_mode())));
  }
  return absl::OkStatus();
}

v1::Diff DiffReports(const v1::Report& base, const v1::Report& head) {
  v1::Diff diff;
  diff.set_base_name(base.name());
  diff.set_head_name(head.name());
  *diff.mutable_stripped() =
      MakeChange("stripped", base.stripped_bytes(), head.stripped_bytes());
  *diff.mutable_unstripped() = MakeChange("unstripped", base.unstripped_bytes(),
                                          head.unstripped_bytes());
  *diff.mutable_compressed() = MakeChange("compressed", base.compressed_bytes(),
                                          head.compressed_bytes());
  *diff.mutable_loaded() =
      MakeChange("loaded", base.loaded_bytes(), head.loaded_bytes());
  *diff.mutable_memory() =
      MakeChange("memory", base.memory_bytes(), head.memory_bytes());
  diff.set_subject(head.subject());
  *diff.mutable_shipped() =
      MakeChange("shipped", ShippedBytes(base), ShippedBytes(head));
  if (base.shipped_compressed_bytes() != 0 &&
      head.shipped_compressed_bytes() != 0) {
    *diff.mutable_shipped_compressed() =
        MakeChange("shipped, compressed", base.shipped_compressed_bytes(),
                   head.shipped_compressed_bytes());
  }
  if (const absl::Status same = CheckComparable(base, head); !same.ok()) {
    diff.add_notes(same.message());
  }
  if (base.stripped_is_estimate() || head.stripped_is_estimate()) {
    diff.add_notes(
        absl::StrCat(!base.stripped_is_estimate()   ? "the present"
                     : !head.stripped_is_estimate() ? "the base's"
                                                    : "both files'",
                     " stripped and compressed sizes are estimates"));
  }

  // Against a full runtime, or a report cut down to its totals, every operator
  // would look new.
  if (base.operators().empty() == head.operators().empty()) {
    DiffCosts(base.operators(), head.operators(), *diff.mutable_operators());
    DiffCosts(base.kernels(), head.kernels(), *diff.mutable_kernels());
  }
  DiffModelFiles(base, head, *diff.mutable_model_files());
  DiffTensors(base, head, diff);
  if (!base.sections().empty() && !head.sections().empty()) {
    DiffParts(base, head, Dimension::kSection, *diff.mutable_sections());
  }
  if (head.subject() == v1::SUBJECT_PACKAGE &&
      base.subject() == v1::SUBJECT_PACKAGE) {
    *diff.mutable_unpacked() =
        MakeChange("unpacked", base.unpacked_bytes(), head.unpacked_bytes());
    if (!base.members().empty() && !head.members().empty())
      DiffMembers(base, head, diff);
  } else if (!base.symbols().empty() && !head.symbols().empty()) {
    DiffParts(base, head, Dimension::kSymbol, *diff.mutable_symbols());
    if (head.subject() == v1::SUBJECT_MODEL) {
      DiffParts(base, head, Dimension::kLayer, *diff.mutable_layers());
      DiffParts(base, head, Dimension::kDType, *diff.mutable_dtypes());
    } else {
      DiffParts(base, head, Dimension::kSource, *diff.mutable_sources());
      DiffParts(base, head, Dimension::kPackage, *diff.mutable_packages());
    }
  } else if (!base.symbols().empty() || !head.symbols().empty()) {
    diff.add_notes("one report holds no symbols, so they are not compared");
  }
  return diff;
}

}  // namespace whittle::sizer
