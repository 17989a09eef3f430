#include "tests/operators/variations.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <map>
#include <random>
#include <span>
#include <utility>

#include "compiler/graph/constants.h"

namespace whittle {
namespace {

using core::Dims;
using core::Kind;
using core::Tensor;
using core::Value;

Value NewStorage(int64_t size) {
  core::RunContext context;
  Value storage = core::NewStorage(size, context);
  std::memset(storage.storage()->data, 1, size);
  return storage;
}

Value ViewLike(const Tensor& model, const Value& storage, const Dims& sizes,
               const Dims& strides, int64_t offset) {
  core::RunContext context;
  Value view = core::NewTensor(storage.storage(), model.dtype, sizes, strides,
                               offset, context);
  view.tensor()->quantization = model.quantization;
  if (model.quantization.channels != nullptr)
    core::Retain(model.quantization.channels);
  return view;
}

Value Moved(const Tensor& tensor, const Dims& strides, int64_t offset) {
  int64_t count = offset + 2;
  for (int dim = 0; dim < tensor.rank(); ++dim)
    count += std::max<int64_t>(tensor.sizes[dim] - 1, 0) * strides[dim];
  const int64_t width = ElementSize(tensor.dtype);
  Value moved = ViewLike(tensor, NewStorage(count * width), tensor.sizes,
                         strides, offset);
  for (int64_t i = 0, end = tensor.numel(); i < end; ++i) {
    std::memcpy(
        moved.tensor()->data() + OffsetOfElement(moved.tensor(), i) * width,
        tensor.data() + OffsetOfElement(&tensor, i) * width, width);
  }
  return moved;
}

Values MapTensors(const Values& values,
                  const std::function<Value(const Tensor&)>& function) {
  std::map<const core::Cell*, Value> known;
  const std::function<Value(const Value&)> map = [&](const Value& value) {
    if (value.cell() == nullptr || value.is(Kind::kString) ||
        value.is(Kind::kObject))
      return value;
    Value& copy = known[value.cell()];
    if (!copy.is_none()) return copy;
    if (value.tensor() != nullptr) return copy = function(*value.tensor());
    copy = graph::SequenceOf(value.kind(), {}, value.sequence()->type.text());
    for (const Value& item : value.sequence()->items)
      graph::AppendTo(copy, map(item));
    return copy;
  };
  Values mapped;
  std::ranges::transform(values, std::back_inserter(mapped), map);
  return mapped;
}

template <typename T>
void MoveNearHalves(const core::Storage& storage, double nudge,
                    std::minstd_rand& directions) {
  constexpr double kLimit = 4;
  bool had_zero = false;
  for (T& element : std::span(reinterpret_cast<T*>(storage.data),
                              storage.size / sizeof(T))) {
    if (!std::isfinite(element)) continue;
    double half = std::clamp(std::round(element * 2.0) / 2, -kLimit, kLimit);
    // A vector of zeros has no direction, so normalising it is singular.
    if (half == 0 && std::exchange(had_zero, true)) half = 0.5;
    const double direction = (directions() >> 8) % 2 == 0 ? 1 : -1;
    element = static_cast<T>(half + nudge * direction);
  }
}

Values Shrunk(const Values& values, const std::function<Dims(Dims)>& shrink) {
  return MapTensors(values, [&](const Tensor& tensor) {
    const Dims sizes =
        tensor.numel() > 0 && tensor.quantization.channels == nullptr
            ? shrink(tensor.sizes)
            : tensor.sizes;
    return ViewLike(tensor, tensor.storage, sizes,
                    sizes.rank() == tensor.rank()
                        ? tensor.strides
                        : Dims::Filled(sizes.rank(), 1),
                    tensor.offset);
  });
}

Values TrivialValues(const catalog::Argument& declared, const Value& value,
                     const Dims& sizes) {
  Values values;
  if (value.is(Kind::kBool)) values = {!value.flag()};
  if (value.is(Kind::kInt)) values = {0, 1, -1};
  if (value.is(Kind::kDouble)) values = {0.0, 1.0};
  if (value.is(Kind::kList) && value.size() > 0) {
    const int64_t count = value.size();
    const auto list = [](Values items) {
      return graph::SequenceOf(Kind::kList, std::move(items));
    };
    values = {list({}), list({value[0]})};
    if (value[0].is(Kind::kDouble)) values.push_back(list(Values(count, 1.0)));
    if (value[0].is(Kind::kInt)) {
      values.insert(values.end(),
                    {list(Values(count, 0)), list(Values(count, 1)),
                     graph::IntListOf(
                         {sizes.end() - std::min<int64_t>(count, sizes.rank()),
                          sizes.end()})});
    }
  }
  if (declared.type.ends_with("?")) values.emplace_back();
  return values;
}

}  // namespace

std::vector<Tensor*> TensorsIn(const Value& value) {
  std::vector<Tensor*> tensors;
  graph::ForEachValue(value, [&](const Value& part) {
    if (part.tensor() != nullptr) tensors.push_back(part.tensor());
    return !part.is(Kind::kObject);
  });
  return tensors;
}

Values Copied(const Values& values) {
  std::map<const core::Storage*, Value> storages;
  return MapTensors(values, [&](const Tensor& tensor) {
    Value& copy = storages[tensor.storage];
    if (copy.is_none()) {
      copy = NewStorage(tensor.storage->size);
      std::copy_n(tensor.storage->data, tensor.storage->size,
                  copy.storage()->data);
    }
    return ViewLike(tensor, copy, tensor.sizes, tensor.strides, tensor.offset);
  });
}

Values WithOtherStrides(const Values& values) {
  return MapTensors(values, [](const Tensor& tensor) {
    Dims strides = core::ContiguousStrides(tensor.sizes);
    for (int dim = 0; IsContiguous(&tensor) && dim < tensor.rank(); ++dim)
      strides[dim] = std::max<int64_t>(tensor.sizes.Product(0, dim), 1);
    return Moved(tensor, strides, 0);
  });
}

Values WithOtherStorages(const Values& values) {
  return MapTensors(values, [](const Tensor& tensor) {
    return Moved(tensor, tensor.strides, tensor.offset == 1 ? 3 : 1);
  });
}

Values WithOtherElements(const Values& values) {
  return MapTensors(values, [](const Tensor& tensor) {
    Value copy = Moved(tensor, tensor.strides, tensor.offset);
    const core::Storage& storage = *copy.tensor()->storage;
    for (char& byte : std::span(storage.data, storage.size))
      byte = byte == 0 ? 1 : 0;
    return copy;
  });
}

Values NearHalves(const Values& values, double nudge) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same each time.
  std::minstd_rand directions;
  return MapTensors(values, [&](const Tensor& tensor) {
    Value copy = Moved(tensor, tensor.strides, 0);
    if (tensor.dtype == DType::kFloat32)
      MoveNearHalves<float>(*copy.tensor()->storage, nudge, directions);
    if (tensor.dtype == DType::kFloat64)
      MoveNearHalves<double>(*copy.tensor()->storage, nudge, directions);
    return copy;
  });
}

std::vector<Values> TrivialCalls(const catalog::Schema& schema,
                                 const Values& arguments) {
  std::vector<Values> calls = {Shrunk(arguments, [](Dims) { return Dims(); }),
                               Shrunk(arguments, [](Dims) { return Dims{1}; }),
                               Shrunk(arguments, [](Dims sizes) {
                                 return Dims::Filled(sizes.rank(), 1);
                               })};
  const Tensor* const first =
      arguments.empty() ? nullptr : arguments[0].tensor();
  for (size_t i = 0; i < schema.arguments.size(); ++i) {
    for (const Value& value :
         TrivialValues(schema.arguments[i], arguments[i],
                       first != nullptr ? first->sizes : Dims()))
      calls.emplace_back(arguments)[i] = value;
  }
  for (Values& call : calls) call = Copied(call);
  return calls;
}

}  // namespace whittle
