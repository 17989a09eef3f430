// Values on standard input and output, in the format of wire.py.

#ifndef WHITTLE_TESTS_OPERATORS_WIRE_H_
#define WHITTLE_TESTS_OPERATORS_WIRE_H_

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/core/tensor.h"

namespace whittle {

inline void ReadBytes(void* data, size_t size) {
  if (std::fread(data, 1, size, stdin) != size)
    std::exit(0);  // The harness is done.
}

inline int64_t ReadInt() {
  int64_t number = 0;
  ReadBytes(&number, sizeof(number));
  return number;
}

inline std::string ReadText() {
  std::string text(ReadInt(), '\0');
  ReadBytes(text.data(), text.size());
  return text;
}

inline void WriteInt(int64_t number) {
  std::fwrite(&number, sizeof(number), 1, stdout);
}

inline void WriteText(std::string_view text) {
  WriteInt(static_cast<int64_t>(text.size()));
  std::fwrite(text.data(), 1, text.size(), stdout);
}

// For one request and its answer. Storages are numbered, so that aliasing is
// kept.
class Wire {
 public:
  using Kind = core::Kind;
  using Value = core::Value;

  virtual ~Wire() = default;

  core::RunContext& context() { return context_; }

  Value NewString(const std::string& text) {
    return core::NewString(text.data(), std::ssize(text), context_);
  }

  Value ReadValue() {
    const auto kind = static_cast<Kind>(ReadInt());
    if (kind == Kind::kNone) return {};
    if (kind == Kind::kBool) return ReadInt() != 0;
    if (kind == Kind::kInt) return ReadInt();
    if (kind == Kind::kDouble) return std::bit_cast<double>(ReadInt());
    if (kind == Kind::kDevice) return Value::Device();
    if (kind == Kind::kString) return NewString(ReadText());
    if (kind == Kind::kTensor) return ReadTensor();
    Value sequence = core::NewSequence(kind, context_);
    if (kind == Kind::kObject) {
      sequence.sequence()->type = NewString(ReadText());
      Restore(sequence, ReadValue());
      return sequence;
    }
    for (int64_t left = ReadInt(); left > 0; --left)
      core::Append(sequence, ReadValue(), context_);
    return sequence;
  }

  void WriteValue(const Value& value) {
    WriteInt(static_cast<int64_t>(value.kind()));
    if (value.is(Kind::kDouble)) {
      WriteInt(std::bit_cast<int64_t>(value.real()));
    } else if (value.is_number()) {
      WriteInt(value.integer());
    } else if (value.is(Kind::kString)) {
      WriteText({value.text(), static_cast<size_t>(value.string()->size)});
    } else if (value.is(Kind::kTensor)) {
      WriteTensor(*value.tensor());
    } else if (value.sequence() != nullptr && !value.is(Kind::kObject)) {
      WriteInt(value.size());
      for (const Value& item : value.sequence()->items) WriteValue(item);
    }
  }

 private:
  // Fills an object of a custom class from its saved state.
  virtual void Restore(const Value& /*object*/, const Value& /*state*/) {}

  Value ReadTensor() {
    const int64_t index = ReadInt();
    if (index == std::ssize(storages_)) {
      storages_.push_back(core::NewStorage(ReadInt(), context_));
      sent_.push_back(false);
      ReadBytes(storages_.back().storage()->data,
                storages_.back().storage()->size);
    }
    const auto dtype = static_cast<DType>(ReadInt());
    const int64_t offset = ReadInt();
    core::Dims sizes;
    core::Dims strides;
    for (int64_t left = ReadInt(); left > 0; --left) {
      sizes.Append(ReadInt());
      strides.Append(ReadInt());
    }
    Value tensor = core::NewTensor(storages_[index].storage(), dtype, sizes,
                                   strides, offset, context_);
    const auto type = static_cast<core::QuantizedType>(ReadInt());
    if (type != core::QuantizedType::kNone) {
      const Value scheme = ReadValue();
      core::Quantization& quantization = tensor.tensor()->quantization;
      quantization = {scheme[1].real(),
                      static_cast<int32_t>(scheme[2].integer()), type};
      if (scheme.size() > 3) {
        quantization.channels = scheme.sequence();
        core::Retain(quantization.channels);
      }
      return tensor;
    }
    // The same view twice is one tensor, as it must be for a dict's key.
    for (const Value& known : tensors_) {
      const core::Tensor* const other = known.tensor();
      if (other != nullptr && other->storage == storages_[index].storage() &&
          other->dtype == dtype && other->offset == offset &&
          other->sizes == sizes && other->strides == strides) {
        return known;
      }
    }
    return tensors_.emplace_back(tensor);
  }

  void WriteTensor(const core::Tensor& tensor) {
    size_t index = 0;
    while (index < storages_.size() &&
           storages_[index].storage() != tensor.storage)
      ++index;
    if (index == storages_.size()) {
      storages_.emplace_back(tensor.storage);
      sent_.push_back(false);
    }
    WriteInt(static_cast<int64_t>(index));
    if (!sent_[index])
      WriteText(
          {tensor.storage->data, static_cast<size_t>(tensor.storage->size)});
    sent_[index] = true;
    WriteInt(static_cast<int64_t>(tensor.dtype));
    WriteInt(tensor.offset);
    WriteInt(tensor.rank());
    for (int dim = 0; dim < tensor.rank(); ++dim) {
      WriteInt(tensor.sizes[dim]);
      WriteInt(tensor.strides[dim]);
    }
    const core::Quantization& quantization = tensor.quantization;
    WriteInt(static_cast<int64_t>(quantization.type));
    if (!tensor.is_quantized()) return;
    Value scheme[] = {{}, quantization.scale, quantization.zero_point};
    WriteValue(quantization.channels != nullptr
                   ? Value(quantization.channels)
                   : core::NewSequence(Kind::kTuple, scheme, 3, context_));
  }

  core::RunContext context_;
  std::vector<Value> storages_;
  std::vector<Value> tensors_;
  std::vector<bool> sent_;
};

}  // namespace whittle

#endif  // WHITTLE_TESTS_OPERATORS_WIRE_H_
