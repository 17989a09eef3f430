#include "model/arrays.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "catalog/catalog.h"
#include "model/archive.h"
#include "model/limits.h"
#include "re2/re2.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/bools.h"
#include "runtime/loader/file.h"
#include "runtime/runner/numbered_files.h"
#include "util/status_macros.h"

namespace whittle::model {
namespace {

using core::Value;

absl::Status Within(std::string_view place, const absl::Status& status) {
  return {status.code(), absl::StrCat(place, ": ", status.message())};
}

// From a `descr` without its byte order, such as "f4".
absl::StatusOr<DType> ParseTypeCode(const std::string& code) {
  static const auto& kinds =
      *new std::map<std::string, std::string>{{"b", "bool"},
                                              {"c", "complex"},
                                              {"f", "float"},
                                              {"i", "int"},
                                              {"u", "uint"}};
  std::string kind;
  int width = 0;
  std::string name = code;
  if (RE2::FullMatch(code, R"(([bcfiu])(\d\d?))", &kind, &width)) {
    name = code == "b1" ? "bool" : absl::StrCat(kinds.at(kind), 8 * width);
    if (const std::optional<DType> dtype = catalog::ParseDType(name))
      return *dtype;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "its dtype ", absl::CHexEscape(name),
      " is not supported; use bool, uint8, int8 to int64 or float16 to "
      "float64"));
}

// The reference is numpy.lib.format.
absl::StatusOr<Value> ParseNpy(loader::Bytes file) {
  const auto refuse = [](const auto&... words) {
    return absl::InvalidArgumentError(absl::StrCat(words...));
  };
  if (!file.HasText(0, "\x93NUMPY"))
    return refuse("this is not a .npy file; write it with numpy.save");
  const int64_t version = file.Number(6, 1);
  const int length_width = version == 1 ? 2 : 4;
  const int64_t length = file.Number(8, length_width);
  const int64_t first = 8 + length_width;
  if (!file.Has(first, length)) return refuse("the file is cut off");
  if (version < 1 || version > 3)
    return refuse("it has version ", version,
                  " of the .npy format, not 1 to 3");

  // The header is a Python dict.
  const std::string_view header(file.data + first, length);
  std::string byte_order;
  std::string code;
  std::string fortran_order;
  std::string_view shape;
  if (!RE2::PartialMatch(header,
                         R"(descr['"]\s*:\s*['"]?([<>|=]?)(\[.*\]|[^'"]*))",
                         &byte_order, &code) ||
      !RE2::PartialMatch(header, R"(fortran_order['"]\s*:\s*(True|False))",
                         &fortran_order) ||
      !RE2::PartialMatch(header, R"(shape['"]\s*:\s*\(([\d\sL,]*)\))", &shape))
    return refuse("its header is damaged; write it again with numpy.save");
  WHITTLE_ASSIGN_OR_RETURN(const DType dtype, ParseTypeCode(code));
  core::Dims sizes;
  core::Dims fortran_strides;
  double count = 1;
  for (std::string digits; RE2::FindAndConsume(&shape, R"((\d+))", &digits);) {
    int64_t size = 0;
    if (!absl::SimpleAtoi(digits, &size)) size = INT64_MAX;
    sizes.Append(size);
    fortran_strides.Append(static_cast<int64_t>(std::min(count, 0x1p62)));
    count *= static_cast<double>(size);
  }
  const int width = ElementSize(dtype);
  if (count * width > static_cast<double>(file.size - first - length)) {
    return refuse("the file is cut off: it is too short for shape [",
                  absl::StrJoin(sizes, ", "), "]");
  }

  core::RunContext context;
  Value tensor =
      core::NewTensor(nullptr, dtype, sizes,
                      fortran_order == "True" ? fortran_strides
                                              : core::ContiguousStrides(sizes),
                      0, context);
  WHITTLE_RETURN_IF_ERROR(ToStatus(context.status));
  const core::Storage& storage = *tensor.tensor()->storage;
  std::memcpy(storage.data, file.data + first + length, storage.size);
  const int part = ElementSize(PartType(dtype));
  for (int64_t at = 0; byte_order == ">" && at < storage.size; at += part)
    std::reverse(storage.data + at, storage.data + at + part);
  loader::CheckBools(tensor, context.status);
  WHITTLE_RETURN_IF_ERROR(ToStatus(context.status));
  return tensor;
}

// Those that numpy.savez numbered come first, as they do in its call.
absl::StatusOr<std::vector<Array>> ParseNpz(loader::Bytes file) {
  core::RunContext context;
  loader::ZipArchive archive;
  std::multimap<int, Array> ordered;
  loader::ZipRecord record{};
  archive.Open(file, context.status);
  for (int64_t cursor = 0;
       context.ok() && archive.Next(cursor, record, context.status);) {
    const std::string_view path(record.path.data, record.path.size);
    if (path.ends_with('/') || path.starts_with("__MACOSX/")) continue;
    WHITTLE_ASSIGN_OR_RETURN(const Value contents, CheckedContents(record));
    const absl::StatusOr<Value> tensor =
        ParseNpy({contents.storage()->data, contents.storage()->size});
    if (!tensor.ok()) return Within(absl::CHexEscape(path), tensor.status());
    const std::string name(
        absl::StripSuffix(path.substr(path.rfind('/') + 1), ".npy"));
    int number = 0;
    const bool is_numbered = RE2::FullMatch(name, R"((?:arr_)?(\d+))", &number);
    ordered.emplace(is_numbered ? number : INT32_MAX,
                    Array{is_numbered ? "" : name, *tensor});
  }
  WHITTLE_RETURN_IF_ERROR(ToStatus(context.status));
  std::vector<Array> arrays;
  arrays.reserve(ordered.size());
  for (auto& [number, array] : ordered) arrays.push_back(std::move(array));
  return arrays;
}

absl::StatusOr<std::vector<Array>> ParseArrays(loader::Bytes file) {
  if (file.HasText(0, "PK\5\6"))
    return absl::InvalidArgumentError("this .npz file holds no array");
  if (file.HasText(0, "PK")) return ParseNpz(file);
  WHITTLE_ASSIGN_OR_RETURN(Value tensor, ParseNpy(file));
  return std::vector<Array>{{"", std::move(tensor)}};
}

absl::StatusOr<std::vector<Array>> ReadFolder(const std::string& folder) {
  core::RunContext context;
  const int count = runner::CountInputs(folder.c_str(), context.status);
  WHITTLE_RETURN_IF_ERROR(ToStatus(context.status));
  std::vector<Array> arrays;
  for (int i = 0; i < count; ++i) {
    WHITTLE_ASSIGN_OR_RETURN(
        const std::vector<Array> more,
        ReadArrays(runner::NumberedPath(folder.c_str(), i)));
    arrays.insert(arrays.end(), more.begin(), more.end());
  }
  return arrays;
}

}  // namespace

absl::StatusOr<std::vector<Array>> ReadArrays(const std::string& path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
    return ReadFolder(path);
  core::RunContext context;
  const Value file = loader::MapFile(path.c_str(), context);
  WHITTLE_RETURN_IF_ERROR(ToStatus(context.status));
  absl::StatusOr<std::vector<Array>> arrays =
      ParseArrays({file.storage()->data, file.storage()->size});
  if (arrays.ok()) return arrays;
  return Within(path, arrays.status());
}

absl::StatusOr<std::vector<Value>> OrderAsInputs(
    const std::vector<Array>& arrays, const core::Function* method,
    Parameters which) {
  std::vector<std::string> names;
  std::vector<Value> defaults;
  for (int64_t i = 1; method != nullptr && i < method->parameters.size(); ++i) {
    const core::Parameter& parameter = method->parameters[i];
    const std::string_view type = parameter.type.text();
    if (parameter.name.is_none() ||
        (which == Parameters::kTensors && type != "Tensor" &&
         type != "Optional[Tensor]"))
      continue;
    names.emplace_back(parameter.name.text());
    defaults.push_back(parameter.default_value);
  }
  const auto position = [&](const Array& array) -> size_t {
    return std::ranges::find(names, array.name) - names.begin();
  };
  const bool by_name = std::ranges::any_of(arrays, [&](const Array& array) {
    return position(array) < names.size();
  });
  std::vector<Value> inputs;
  for (const Array& array : arrays) {
    if (!by_name || array.name.empty()) inputs.push_back(array.tensor);
  }
  std::vector<bool> given(inputs.size(), true);
  given.resize(names.size());
  for (const Array& array : arrays) {
    if (!by_name || array.name.empty()) continue;
    const size_t at = position(array);
    if (at == names.size() || given[at]) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the array \"", absl::CHexEscape(array.name), "\" is ",
          at == names.size() ? "no input" : "given twice as an input", " of ",
          core::MethodName(*method), ", which takes ",
          absl::StrJoin(names, ", ")));
    }
    while (inputs.size() <= at) inputs.push_back(defaults[inputs.size()]);
    inputs[at] = array.tensor;
    given[at] = true;
  }
  return inputs;
}

}  // namespace whittle::model
