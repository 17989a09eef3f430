#include "sizer/model/inventory.h"

#include <algorithm>
#include <functional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "sizer/names/names.h"

namespace whittle::sizer {
namespace {

constexpr size_t kMostRanges = size_t{1} << 20;
constexpr size_t kMostAliases = 16;
constexpr size_t kMostNotes = 16;
constexpr size_t kMostExamples = 3;
constexpr size_t kMostDimensions = 64;
constexpr size_t kLongestName = 400;

// By PartKind.
constexpr const char* kSections[] = {"weights",
                                     "program",
                                     "debug records",
                                     "bundled inputs",
                                     "TorchScript source",
                                     "extra files",
                                     "metadata",
                                     "[headers]",
                                     "[padding]",
                                     "[unknown]"};

const char* SectionOf(PartKind kind) {
  return kSections[static_cast<int>(kind)];
}

std::string RowOf(std::string_view name) {
  return UserRow(std::string(name.substr(0, kLongestName)));
}

struct WasteKind {
  const char* name;
  const char* remedy;
};
constexpr WasteKind kDebugRecords = {
    "debug records",
    "They only say where the model's source was. `whittle optimize` and "
    "optimized_model leave them out."};
constexpr WasteKind kBundledInputs = {
    "bundled inputs",
    "Only tests and tools need them. `whittle optimize` and optimized_model "
    "leave them out."};
constexpr WasteKind kSpareSource = {
    "TorchScript source",
    "A device runs the bytecode, and never reads this. `whittle optimize` and "
    "optimized_model leave it out."};
constexpr WasteKind kUnusedWeights = {
    "unused weights",
    "No method reads them. Delete them from the model, or let `whittle "
    "optimize` or optimized_model drop them."};
constexpr WasteKind kDuplicateWeights = {
    "duplicate weights",
    "Each has the same bytes as another. Tie them in the model, or let "
    "`whittle optimize` or optimized_model store them once."};
constexpr WasteKind kOversizedStorages = {
    "oversized storages",
    "A slice of a tensor is saved with all of that tensor. Save its clone()."};

// "features.0" for "features.0.weight" and for "features.0._packed_params[1]".
std::string_view LayerOf(std::string_view name) {
  const size_t end = std::min(name.find('['), name.size());
  std::string_view layer =
      name.substr(0, end < name.size() ? end : name.rfind('.'));
  while (absl::ConsumeSuffix(&layer, "._packed_params")) {
  }
  return layer.empty() ? name : layer;
}

// 0 unless the dtype's name ends in its whole bytes' bits.
int64_t ElementBytes(std::string_view dtype) {
  int bits = 0;
  const size_t digits = dtype.find_first_of("123456789");
  if (dtype == "bool") return 1;
  return digits != std::string_view::npos &&
                 absl::SimpleAtoi(dtype.substr(digits), &bits) && bits % 8 == 0
             ? bits / 8
             : 0;
}

// The bytes from the tensor's first element to its last, or else all of them.
std::pair<int64_t, int64_t> ExtentOf(const StoredTensor& tensor) {
  const std::pair<int64_t, int64_t> all = {0, std::ssize(tensor.bytes)};
  const auto width = static_cast<double>(ElementBytes(tensor.dtype));
  if (width == 0 || tensor.strides.empty() || tensor.offset < 0 ||
      tensor.strides.size() != tensor.sizes.size())
    return all;
  // Doubles are exact for any real file, and do not overflow for a damaged one.
  double end = static_cast<double>(tensor.offset) + 1;
  for (size_t i = 0; i < tensor.sizes.size(); ++i) {
    if (tensor.sizes[i] < 1 || tensor.strides[i] < 0) return all;
    end += static_cast<double>(tensor.sizes[i] - 1) *
           static_cast<double>(tensor.strides[i]);
  }
  if (end * width > static_cast<double>(all.second)) return all;
  return {static_cast<int64_t>(static_cast<double>(tensor.offset) * width),
          static_cast<int64_t>(end * width)};
}

// Tensors mostly differ in their first bytes, so few are read to their ends.
struct BySizeAndContents {
  bool operator()(std::string_view a, std::string_view b) const {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  }
};

const char* EndOf(std::string_view bytes) {
  return bytes.data() + bytes.size();
}

}  // namespace

void Inventory::AddFile(std::string_view bytes) {
  if (std::ranges::any_of(files_, [&](std::string_view known) {
        return known.data() == bytes.data();
      }))
    return;
  AddRange(bytes, NamedPart("", PartKind::kHeaders), /*is_file=*/true);
  files_.push_back(bytes);
}

size_t Inventory::NamedPart(std::string_view name, PartKind kind) {
  const auto [entry, is_new] = by_name_.try_emplace(
      {name.empty() ? SectionOf(kind) : RowOf(name), kind}, parts_.size());
  if (is_new) parts_.push_back({kind, {.name = entry->first.first}});
  return entry->second;
}

void Inventory::AddRange(std::string_view bytes, size_t part, bool is_file) {
  if (std::max(ranges_.size(), parts_.size()) >= kMostRanges && !is_file)
    throw Unreadable(absl::StrCat("it has over ", kMostRanges, " parts"));
  if (!bytes.empty()) ranges_.push_back({bytes, part, is_file});
}

void Inventory::AddPart(std::string_view name, PartKind kind,
                        std::string_view bytes) {
  AddRange(bytes, NamedPart(name, kind));
}

void Inventory::AddPart(PartKind kind, std::string_view bytes) {
  AddPart("", kind, bytes);
}

void Inventory::AddTensor(StoredTensor tensor) {
  if (tensor.bytes.empty()) return;
  const auto [first, end] = ExtentOf(tensor);
  if (tensor.name.empty()) tensor.name = "unnamed";
  tensor.layer =
      RowOf(tensor.layer.empty() ? LayerOf(tensor.name) : tensor.layer);
  tensor.name = RowOf(tensor.name);
  if (tensor.sizes.size() > kMostDimensions) tensor.sizes = {};
  tensor.strides = {};
  const auto [entry, is_new] = by_storage_.try_emplace(
      {tensor.bytes.data(), tensor.bytes.size()}, parts_.size());
  if (is_new) {
    parts_.push_back({.kind = PartKind::kWeights,
                      .tensor = std::move(tensor),
                      .is_tensor = true,
                      .first = first,
                      .end = end});
    return AddRange(parts_.back().tensor.bytes, entry->second);
  }
  Part& part = parts_[entry->second];
  part.first = std::min(part.first, first);
  part.end = std::max(part.end, end);
  if (tensor.use > part.tensor.use) {
    part.tensor = std::move(tensor);
    part.aliases.clear();
  } else if (tensor.use == part.tensor.use && tensor.name != part.tensor.name &&
             part.aliases.size() < kMostAliases) {
    part.aliases.push_back(std::move(tensor.name));
  }
}

bool Inventory::HasTensor(std::string_view bytes) const {
  return by_storage_.contains({bytes.data(), bytes.size()});
}

void Inventory::AddNote(std::string note) {
  note = Printable(note.substr(0, 2 * kLongestName));
  if (notes_.size() < kMostNotes && std::ranges::count(notes_, note) == 0)
    notes_.push_back(std::move(note));
}

void Inventory::MarkIncomplete(std::string_view why) {
  is_incomplete_ = true;
  AddNote(absl::StrCat("only part of the model could be read: ", why));
}

std::vector<int64_t> Inventory::DivideBytes() const {
  std::vector<Range> ranges = ranges_;
  std::ranges::stable_sort(ranges, [](const Range& a, const Range& b) {
    if (a.bytes.data() != b.bytes.data())
      return std::less<>()(a.bytes.data(), b.bytes.data());
    return a.is_file != b.is_file ? a.is_file : a.bytes.size() > b.bytes.size();
  });
  std::vector<int64_t> bytes(parts_.size());
  std::vector<Range> around;  // Each lies within the one before it.
  for (Range range : ranges) {
    while (!around.empty() &&
           !std::less<>()(range.bytes.data(), EndOf(around.back().bytes)))
      around.pop_back();
    if (!around.empty()) {
      range.bytes = range.bytes.substr(
          0, EndOf(around.back().bytes) - range.bytes.data());
      bytes[around.back().part] -= std::ssize(range.bytes);
    } else if (!range.is_file) {
      continue;
    }
    bytes[range.part] += std::ssize(range.bytes);
    around.push_back(range);
  }
  return bytes;
}

void Inventory::AddWaste(const std::vector<int64_t>& bytes,
                         v1::Report& report) const {
  std::map<std::string_view, size_t, BySizeAndContents> originals;
  for (size_t i = 0; i < parts_.size(); ++i) {
    // Comparing only tensors that own their bytes bounds the work.
    const StoredTensor& tensor = parts_[i].tensor;
    if (parts_[i].is_tensor && tensor.use == Use::kModel &&
        bytes[i] == std::ssize(tensor.bytes))
      originals.emplace(tensor.bytes, i);
  }
  using Example = std::pair<int64_t, std::string>;
  std::map<const WasteKind*, std::vector<Example>> found;
  for (size_t i = 0; i < parts_.size(); ++i) {
    const Part& part = parts_[i];
    const StoredTensor& tensor = part.tensor;
    const auto add = [&](const WasteKind& kind) {
      found[&kind].emplace_back(bytes[i], tensor.name);
    };
    if (bytes[i] == 0) continue;
    const bool is_whole = bytes[i] == std::ssize(tensor.bytes);
    const auto original =
        is_whole ? originals.find(tensor.bytes) : originals.end();
    if (part.kind == PartKind::kDebugRecords) {
      add(kDebugRecords);
    } else if (part.kind == PartKind::kSpareSource) {
      add(kSpareSource);
    } else if (part.kind == PartKind::kBundledInputs ||
               tensor.use == Use::kBundledInputs) {
      add(kBundledInputs);
    } else if (original != originals.end() && original->second != i) {
      found[&kDuplicateWeights].emplace_back(
          bytes[i], absl::StrCat(tensor.name, " = ",
                                 parts_[original->second].tensor.name));
    } else if (tensor.use == Use::kNothing && !is_incomplete_) {
      add(kUnusedWeights);
    } else if (is_whole && part.end - part.first < bytes[i]) {
      found[&kOversizedStorages].emplace_back(
          bytes[i] - (part.end - part.first), tensor.name);
    }
  }
  for (auto& [kind, examples] : found) {
    v1::Waste& waste = *report.add_waste();
    waste.set_name(kind->name);
    waste.set_remedy(kind->remedy);
    std::ranges::stable_sort(examples, std::greater<>(), &Example::first);
    for (const auto& [size, name] : examples) {
      waste.set_file_bytes(waste.file_bytes() + size);
      if (waste.examples_size() < int{kMostExamples}) waste.add_examples(name);
    }
  }
  std::sort(report.mutable_waste()->pointer_begin(),
            report.mutable_waste()->pointer_end(),
            [](const v1::Waste* a, const v1::Waste* b) {
              return a->file_bytes() != b->file_bytes()
                         ? a->file_bytes() > b->file_bytes()
                         : a->name() < b->name();
            });
}

void Inventory::Describe(v1::Report& report) const {
  const std::vector<int64_t> bytes = DivideBytes();
  std::map<PartKind, int64_t> sections;
  for (size_t i = 0; i < parts_.size(); ++i) {
    if (bytes[i] == 0) continue;
    const Part& part = parts_[i];
    const bool is_unread = is_incomplete_ && part.kind == PartKind::kHeaders;
    const PartKind kind = is_unread ? PartKind::kUnknown
                          : part.tensor.use == Use::kBundledInputs
                              ? PartKind::kBundledInputs
                              : part.kind;
    sections[kind] += bytes[i];
    v1::Symbol& symbol = *report.add_symbols();
    symbol.set_name(is_unread ? SectionOf(kind) : part.tensor.name);
    symbol.set_section(SectionOf(kind));
    symbol.set_file_bytes(bytes[i]);
    if (!part.is_tensor) continue;
    symbol.set_layer(part.tensor.layer);
    symbol.set_dtype(part.tensor.dtype.empty() ? "[unknown]"
                                               : RowOf(part.tensor.dtype));
    symbol.set_shape(absl::StrJoin(part.tensor.sizes, "x"));
    symbol.mutable_aliases()->Assign(part.aliases.begin(), part.aliases.end());
  }
  for (const auto& [kind, size] : sections) {
    v1::Section& section = *report.add_sections();
    section.set_name(SectionOf(kind));
    section.set_file_bytes(size);
  }
  AddWaste(bytes, report);
  report.mutable_notes()->Add(notes_.begin(), notes_.end());
}

}  // namespace whittle::sizer
