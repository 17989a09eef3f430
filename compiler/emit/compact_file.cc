#include "compiler/emit/compact_file.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/emit/little_endian.h"
#include "compiler/emit/pickler.h"
#include "compiler/graph/constants.h"
#include "compiler/graph/module.h"
#include "model/format.h"
#include "model/values.h"
#include "runtime/base/dtype_set.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/compact_format.h"
#include "runtime/loader/extra_files.h"
#include "runtime/ops/support/complex.h"

namespace whittle::compiler {
namespace {

namespace compact = loader::compact;
using compact::Record;
using core::Kind;
using core::Value;

// Values are numbered from 1, in the order of their records.
using Id = int64_t;
using Numbers = std::vector<int64_t>;
constexpr Id kNone = 0;

void Put(std::string& bytes, const Numbers& numbers) {
  for (const int64_t number : numbers) {
    uint64_t bits = static_cast<uint64_t>(number) << 1 ^
                    static_cast<uint64_t>(number >> 63);
    for (; bits >= 128; bits >>= 7) bytes += static_cast<char>(bits | 128);
    bytes += static_cast<char>(bits);
  }
}

void Pad(absl::Cord& file, size_t start, size_t alignment) {
  const std::string zeros(-(start + file.size()) % alignment, '\0');
  file.Append(zeros);
}

// Writes the records of values, each after those that it refers to.
class ValueTable {
 public:
  explicit ValueTable(const core::Program& program) {
    for (const core::PendingState& pending : program.pending)
      states_[pending.object.cell()] = &pending.state;
    // The loader restores objects in the order of their records.
    for (const core::PendingState& pending : program.pending)
      Add(pending.object);
  }

  Id Add(const Value& value) {
    switch (value.kind()) {
      case Kind::kNone:
      case Kind::kStorage:
        return kNone;
      case Kind::kBool:
        return Shared(Record::kBool, {value.integer()});
      case Kind::kInt:
        return AddInt(value.integer());
      case Kind::kDouble:
        return Shared(Record::kDouble, {std::bit_cast<int64_t>(value.real())});
      case Kind::kDevice:
        return Shared(Record::kDevice, {});
      case Kind::kString:
        return AddText(std::string_view(value.text(), value.string()->size));
      default:
        break;
    }
    if (const auto known = cells_.find(value.cell()); known != cells_.end())
      return known->second;
    const Id id = value.tensor() != nullptr ? AddTensor(*value.tensor())
                                            : AddSequence(value);
    return cells_[value.cell()] = id;
  }

  // What follows the header.
  const absl::Cord& weights() const { return weights_; }

  std::string Records() const {
    std::string bytes;
    Put(bytes, {count_});
    return bytes + records_;
  }

 private:
  static std::string Encode(Record record, const Numbers& numbers) {
    std::string bytes;
    Put(bytes, {static_cast<int>(record)});
    Put(bytes, numbers);
    return bytes;
  }

  Id New(Record record, const Numbers& numbers) {
    records_ += Encode(record, numbers);
    return ++count_;
  }

  // For a value that cannot change, so that equal ones are one.
  Id Shared(Record record, const Numbers& numbers, std::string_view text = "") {
    const auto [entry, is_new] = shared_.emplace(
        absl::StrCat(Encode(record, numbers), text), count_ + 1);
    if (is_new) {
      records_ += entry->first;
      ++count_;
    }
    return entry->second;
  }

  Id AddInt(int64_t number) { return Shared(Record::kInt, {number}); }
  Id AddText(std::string_view text) {
    return Shared(Record::kString, {std::ssize(text)}, text);
  }

  static Numbers SequenceOf(Id type, const Numbers& items) {
    Numbers numbers = {type, std::ssize(items)};
    numbers.insert(numbers.end(), items.begin(), items.end());
    return numbers;
  }

  Id AddTuple(const Numbers& items) {
    return New(Record::kTuple, SequenceOf(kNone, items));
  }

  Id AddInts(const core::Dims& dims) {
    Numbers items;
    for (const int64_t number : dims) items.push_back(AddInt(number));
    return AddTuple(items);
  }

  Id AddSequence(const Value& value) {
    const Id type = Add(value.sequence()->type);
    if (const auto state = states_.find(value.cell()); state != states_.end())
      return New(Record::kRestored, {type, Add(*state->second)});
    Numbers items;
    for (const Value& item : value.sequence()->items)
      items.push_back(Add(item));
    Numbers numbers = SequenceOf(type, items);
    if (value.is(Kind::kObject)) {
      Numbers named;
      for (int slot = 0; slot < value.size(); ++slot)
        named.insert(named.end(),
                     {AddText(graph::AttributeName(value, slot)), items[slot]});
      numbers.push_back(New(Record::kDict, SequenceOf(kNone, named)));
    }
    return New(static_cast<Record>(value.kind()), numbers);
  }

  Id AddStorage(const core::Tensor& tensor, int type) {
    const auto [entry, is_new] =
        storages_.emplace(std::pair(tensor.storage, type), kNone);
    if (!is_new) return entry->second;
    const int64_t size =
        tensor.storage->size - tensor.storage->size % ElementSize(tensor.dtype);
    Pad(weights_, sizeof(compact::Header), core::kAlignment);
    const auto offset =
        static_cast<int64_t>(sizeof(compact::Header) + weights_.size());
    weights_.Append(model::BytesOf(tensor.storage).Subcord(0, size));
    return entry->second = New(Record::kStorage, {type, offset, size});
  }

  Id AddTensor(const core::Tensor& tensor) {
    if (ops::IsMarkedAsNumber(tensor)) {
      Numbers parts;
      for (const double part : graph::ElementsOf(tensor))
        parts.push_back(Add(part));
      return New(Record::kRebuilt,
                 {AddText("builtins.complex"), AddTuple(parts)});
    }
    if (tensor.is_quantized() || IsComplex(tensor.dtype))
      return AddRebuilt(tensor);
    Numbers numbers = {AddStorage(tensor, static_cast<int>(tensor.dtype)),
                       tensor.rank()};
    for (int dim = 0; dim < tensor.rank(); ++dim)
      numbers.insert(numbers.end(), {tensor.sizes[dim], tensor.strides[dim]});
    numbers.push_back(tensor.offset);
    return New(Record::kTensor, numbers);
  }

  // The runtime's hook takes the arguments that such a tensor has in a pickle.
  Id AddRebuilt(const core::Tensor& tensor) {
    const Id storage_class = AddText(StorageClassOf(tensor));
    const auto [sizes, strides] = SavedLayoutOf(tensor);
    Numbers args = {AddTuple({kNone, storage_class, kNone, kNone, kNone,
                              AddStorage(tensor, -1)}),
                    AddInt(tensor.offset), AddInts(sizes), AddInts(strides)};
    if (!tensor.is_quantized())
      return New(Record::kRebuilt, {storage_class, AddTuple(args)});
    Numbers scheme = {AddText(SchemeOf(tensor.quantization))};
    const Value channels = tensor.quantization.channels;
    if (channels.is_none())
      scheme.insert(scheme.end(), {Add(tensor.quantization.scale),
                                   AddInt(tensor.quantization.zero_point)});
    for (int64_t i = 1; i < channels.size(); ++i)
      scheme.push_back(Add(channels[i]));
    args.push_back(AddTuple(scheme));
    return New(Record::kRebuilt, {kNone, AddTuple(args)});
  }

  std::string records_;
  Id count_ = 0;
  absl::Cord weights_;
  std::map<std::string, Id> shared_;  // By record.
  std::map<const core::Cell*, Id> cells_;
  std::map<std::pair<const core::Storage*, int>, Id> storages_;
  std::map<const core::Cell*, const Value*> states_;  // By object.
};

void PutFunction(const core::Function& function, ValueTable& values,
                 std::string& bytes) {
  Put(bytes, {values.Add(function.name), values.Add(function.constants),
              values.Add(function.types), values.Add(function.return_type),
              function.register_count, function.parameters.size()});
  for (const core::Parameter& parameter : function.parameters)
    Put(bytes, {values.Add(parameter.name), values.Add(parameter.type),
                values.Add(parameter.default_value)});
  Put(bytes, {function.operators.size()});
  for (const core::OperatorUse& use : function.operators)
    Put(bytes, {values.Add(use.name)});
  Put(bytes, {function.code.size()});
  for (const core::Instruction& instruction : function.code)
    Put(bytes,
        {static_cast<int>(instruction.opcode), instruction.x, instruction.n});
}

bool NeedsTypes(const core::Program& program) {
  constexpr std::string_view kPlain[] = {"",    "Tensor", "bool",
                                         "int", "float",  "str"};
  for (const core::Function& function : program.functions) {
    // Its argument comes from the file, and is not checked against its type.
    if (core::MethodName(function) == std::string_view("__setstate__"))
      continue;
    for (int64_t i = 1; i < function.parameters.size(); ++i) {
      if (std::ranges::count(kPlain, function.parameters[i].type.text()) == 0)
        return true;
    }
  }
  return false;
}

std::string AttachmentsOf(const Attachments& attachments) {
  std::string bytes;
  const auto add = [&](std::string_view name, std::string_view contents) {
    AppendNumber(bytes, name.size(), 8);
    AppendNumber(bytes, contents.size(), 8);
    absl::StrAppend(&bytes, name, contents);
  };
  if (!attachments.input_record.empty())
    add(model::kInputsRecord, attachments.input_record);
  for (const auto& [name, contents] : attachments.extra_files)
    add(loader::kExtraFolder + name, contents);
  add("", "");
  return bytes;
}

std::string_view BytesOf(const compact::Header& header) {
  return {reinterpret_cast<const char*>(&header), sizeof(header)};
}

uint64_t ChecksumOf(const compact::Header& header, const absl::Cord& body) {
  absl::Cord summed(BytesOf(header).substr(compact::kSummedFrom));
  summed.Append(body);
  uint64_t sum = compact::StartChecksum(header);
  char word[8];
  size_t filled = 0;
  for (std::string_view chunk : summed.Chunks()) {
    while (!chunk.empty()) {
      const size_t taken = chunk.copy(word + filled, sizeof(word) - filled);
      chunk.remove_prefix(taken);
      filled = (filled + taken) % sizeof(word);
      if (filled == 0)
        sum = compact::AddToChecksum(sum, std::bit_cast<uint64_t>(word));
    }
  }
  return sum;
}

}  // namespace

absl::Cord EmitCompactFile(const core::Program& program,
                           const Attachments& attachments,
                           const CompactOptions& options) {
  ValueTable values(program);
  std::string functions;
  Put(functions, {values.Add(program.module), program.functions.size()});
  for (const core::Function& function : program.functions)
    PutFunction(function, values, functions);

  compact::Header header = {.version = compact::kVersion};
  std::memcpy(header.magic, compact::kMagic, sizeof(header.magic));
  if (options.checksum) header.flags |= compact::kHasChecksum;
  if (options.changes_state) header.flags |= compact::kNeedsState;
  if (NeedsTypes(program)) header.flags |= compact::kNeedsTypes;
  absl::Cord body = values.weights();
  const auto end = [&] {
    return static_cast<int64_t>(sizeof(header) + body.size());
  };
  header.program = end();
  body.Append(std::string_view(values.Records()));
  body.Append(functions);
  header.attachments = end();
  body.Append(std::string_view(AttachmentsOf(attachments)));
  Pad(body, sizeof(header), 8);
  header.size = end();
  if (options.checksum) header.checksum = ChecksumOf(header, body);
  body.Prepend(BytesOf(header));
  return body;
}

}  // namespace whittle::compiler
