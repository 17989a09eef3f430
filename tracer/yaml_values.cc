#include "tracer/yaml_values.h"

#include <optional>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "catalog/catalog.h"
#include "re2/re2.h"
#include "runtime/ops/support/complex.h"
#include "tracer/yaml_facts.h"
#include "util/names.h"

namespace whittle::tracer {
namespace {

// The other ScalarTypes of c10/core/ScalarType.h.
bool IsPyTorchsOwnDType(std::string_view name) {
  static const RE2& pattern = *new RE2(
      "ComplexHalf|QUInt(4x2|2x4)|Bits(1x8|2x4|4x2|8|16)|"
      "Float8_(e5m2(fnuz)?|e4m3fn(uz)?|e8m0fnu)|Float4_e2m1fn_x2|"
      "UInt(16|32|64)|U?Int[1-7]|Undefined");
  return RE2::FullMatch(name, pattern);
}

}  // namespace

void Reject(const YAML::Node& node, const std::string& fault) {
  throw YAML::Exception(node.Mark(), fault);
}

void RejectUnknown(const YAML::Node& place, std::string_view kind,
                   std::string_view name,
                   const std::vector<std::string>& valid) {
  Reject(place, absl::StrCat("unknown ", kind, " \"",
                             absl::Utf8SafeCEscape(name), "\"; the nearest is ",
                             util::FindNearest(name, valid).name));
}

std::string OperatorName(const YAML::Node& node) {
  if (const std::optional<std::string> name = util::SchemaName(node.Scalar()))
    return *name;
  Reject(node,
         absl::StrCat("\"", node.Scalar(),
                      "\" is not an operator; write it like aten::add.Tensor"));
}

// PyTorch writes an empty mapping as [], and an editor may leave nothing at
// all.
const YAML::Node& ExpectMap(const YAML::Node& node, std::string_view key) {
  if (!node.IsMap() && (node.IsScalar() || node.size() != 0))
    Reject(node, absl::StrCat(key, " must be a mapping"));
  return node;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

std::vector<std::string> Texts(const YAML::Node& node) {
  if (!node.IsDefined() || node.IsNull()) return {};
  if (node.IsScalar()) return {node.Scalar()};
  if (node.IsMap() && node.size() != 0) Reject(node, "expected a list");
  std::vector<std::string> texts;
  for (const YAML::Node& item : node) texts.push_back(item.Scalar());
  return texts;
}

bool Flag(const YAML::Node& node, bool if_absent) {
  bool flag = if_absent;
  if (node.IsDefined() && !YAML::convert<bool>::decode(node, flag))
    Reject(node, "expected true or false");
  return flag;
}

// Ordinary operators see a quantized tensor as integers or as float32.
DTypeSet ParseDTypes(const std::vector<std::string>& names,
                     const YAML::Node& place) {
  DTypeSet dtypes = 0;
  for (const std::string& name : names) {
    if (const std::optional<DType> dtype = catalog::ParseDType(name)) {
      dtypes |= SetOf(*dtype);
    } else if (const std::optional<DType> integers =
                   catalog::ParseDType(absl::StripPrefix(name, "Q"))) {
      dtypes |= SetOf(*integers) | SetOf(DType::kFloat32);
    } else if (!IsPyTorchsOwnDType(name)) {
      std::vector<std::string> valid;
      for (const DType known : kEveryDType) {
        valid.emplace_back(ScalarTypeName(known));
        valid.emplace_back(DTypeName(known));
      }
      Reject(place,
             absl::StrCat("\"", name, "\" is not a dtype; the nearest is ",
                          util::FindNearest(name, valid).name));
    }
  }
  return dtypes;
}

// ExecuTorch's kernel keys are "default", or like "v1/6;0,1|6;0,1": a dtype's
// number and a dimension order for each tensor.
DTypeSet ParseKernelKey(std::string_view key, const YAML::Node& place) {
  if (!RE2::FullMatch(key, R"(default|v\d+/.*)"))
    RejectUnknown(place, "kernel key", key, {"default"});
  if (!absl::ConsumePrefix(&key, "v1/")) return kAllDTypes;
  DTypeSet dtypes = 0;
  for (std::string_view tensor : absl::StrSplit(key, '|')) {
    int number = -1;
    if (absl::SimpleAtoi(tensor.substr(0, tensor.find(';')), &number) &&
        (IsDTypeNumber(number) || ops::IsComplexType(number))) {
      dtypes |= SetOf(static_cast<DType>(number));
    }
  }
  return dtypes;
}

}  // namespace whittle::tracer
