#include "compiler/graph/print.h"

#include <algorithm>
#include <map>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catalog/catalog.h"
#include "compiler/graph/constants.h"
#include "runtime/core/tensor.h"

namespace whittle::graph {
namespace {

using core::Kind;

// In the order of NodeKind.
constexpr const char* kKindNames[] = {"operator",
                                      "if",
                                      "loop",
                                      "results",
                                      "raise",
                                      "get_attribute",
                                      "set_attribute",
                                      "call",
                                      "tuple",
                                      "list",
                                      "dict",
                                      "object",
                                      "unpack_tuple",
                                      "unpack_list",
                                      "tuple_index",
                                      "tuple_slice",
                                      "dict_index",
                                      "isinstance",
                                      "is",
                                      "is_not",
                                      "not",
                                      "dim",
                                      "dtype"};
static_assert(std::size(kKindNames) == static_cast<int>(NodeKind::kDType) + 1);

constexpr int kMaxItemsShown = 12;
constexpr int kMaxDepthShown = 4;
constexpr int kMaxElementsShown = 4;

std::string Describe(const core::Value& value, int depth);

// A constant in a method, where a small tensor shows its elements.
std::string Spell(const core::Value& value) {
  const core::Tensor* const tensor = value.tensor();
  std::string text = Describe(value, 0);
  if (tensor == nullptr || tensor->numel() > kMaxElementsShown) return text;
  std::vector<std::string> elements;
  for (const double element : ElementsOf(*tensor))
    elements.push_back(absl::StrCat(element));
  return absl::StrCat(text, "{", absl::StrJoin(elements, ", "), "}");
}

std::string Describe(const core::Value& value, int depth) {
  switch (value.kind()) {
    case Kind::kNone:
      return "None";
    case Kind::kBool:
      return value.flag() ? "True" : "False";
    case Kind::kInt:
      return absl::StrCat(value.integer());
    case Kind::kDouble: {
      const std::string text = absl::StrCat(value.real());
      return text.find_first_of(".en") == std::string::npos ? text + ".0"
                                                            : text;
    }
    case Kind::kString:
      return absl::StrCat("\"", absl::Utf8SafeCEscape(value.text()), "\"");
    case Kind::kTensor:
      return absl::StrCat(DTypeName(value.tensor()->dtype), "[",
                          absl::StrJoin(value.tensor()->sizes, ", "), "]");
    case Kind::kObject:
      return absl::StrCat("<", value.sequence()->type.text(), ">");
    case Kind::kDevice:
    case Kind::kStorage:
      return core::KindName(value.kind());
    default:
      break;
  }
  const char* const brackets = value.is(Kind::kList)    ? "[]"
                               : value.is(Kind::kTuple) ? "()"
                                                        : "{}";
  std::string text(1, brackets[0]);
  for (int64_t i = 0; i < value.size(); ++i) {
    if (i > 0) text += value.is(Kind::kDict) && i % 2 == 1 ? ": " : ", ";
    if (i == kMaxItemsShown || depth == kMaxDepthShown) {
      text += "...";
      break;
    }
    text += Describe(value[i], depth + 1);
  }
  return text + brackets[1];
}

std::string DTypesText(DTypeSet dtypes) {
  if (dtypes == kAnyDType) return "Tensor";
  std::vector<std::string> names;
  for (const DType dtype : catalog::DTypesIn(dtypes))
    names.emplace_back(DTypeName(dtype));
  if ((dtypes & catalog::kQuantizedDTypes) != 0)
    names.emplace_back("quantized");
  const std::string text = absl::StrJoin(names, ",");
  // A bare "bool" is the kind.
  return names.size() == 1 && text != "bool" ? text
                                             : absl::StrCat("{", text, "}");
}

// Symbols are numbered in the order in which they appear.
using SymbolNumbers = std::map<int64_t, size_t>;

std::string ShapeText(const Type& type, SymbolNumbers& symbols) {
  if (type.ranks == kAnyRank) return "";
  std::vector<std::string> parts;
  parts.reserve(kMaxRank);
  for (const Size size : type.sizes) {
    parts.push_back(
        size.is_number() ? absl::StrCat(size.number())
        : size.is_symbol()
            ? absl::StrCat(
                  "s",
                  symbols.emplace(size.symbol(), symbols.size()).first->second)
            : "?");
  }
  if (SoleRank(type.ranks))
    return absl::StrCat("[", absl::StrJoin(parts, ", "), "]");
  for (int rank = 0; rank <= kMaxRank; ++rank) {
    if ((type.ranks & OnlyRank(rank)) != 0) parts.push_back(absl::StrCat(rank));
  }
  return absl::StrCat("<", absl::StrJoin(parts, ","), ">");
}

std::string TypeText(const Type& type, SymbolNumbers& symbols) {
  if (type.kinds == kAnyKind) return "Any";
  if (type.kinds == 0) return "Never";
  std::vector<std::string> parts;
  for (int bit = 0; (type.kinds >> bit) != 0; ++bit) {
    const Kind kind = static_cast<Kind>(bit);
    if (!type.MayBe(kind)) continue;
    parts.push_back(kind == Kind::kTensor
                        ? DTypesText(type.dtypes) + ShapeText(type, symbols)
                    : kind == Kind::kNone ? "None"
                                          : core::KindName(kind));
  }
  return absl::StrJoin(parts, "|");
}

class Printer {
 public:
  explicit Printer(bool with_types) : with_types_(with_types) {}

  std::string Print(const Method& method) {
    const Block& body = *method.graph.body();
    text_ = absl::StrCat("method ", method.name, "(");
    for (size_t i = 0; i < method.parameters.size(); ++i) {
      const Parameter& parameter = method.parameters[i];
      absl::StrAppend(&text_, i > 0 ? ", " : "", Name(body.parameters()[i]),
                      " ", parameter.name);
      if (i > 0) absl::StrAppend(&text_, ": ", parameter.type);
      if (!parameter.default_value.is_none())
        absl::StrAppend(&text_, " = ", Spell(parameter.default_value));
    }
    absl::StrAppend(&text_, ") -> ", method.return_type, "\n");
    PrintBlock(body, "  ", "return ");
    return text_;
  }

 private:
  std::string Name(const Var* var) {
    if (var->constant() != nullptr) return Spell(*var->constant());
    return absl::StrCat("%",
                        numbers_.emplace(var, numbers_.size()).first->second);
  }

  std::string Names(const std::vector<Var*>& vars) {
    return absl::StrJoin(vars, ", ", [this](std::string* out, const Var* var) {
      *out += Name(var);
    });
  }

  std::string Definitions(const std::vector<Var*>& vars) {
    return absl::StrJoin(vars, ", ", [this](std::string* out, const Var* var) {
      *out += Name(var);
      if (with_types_ && var->type.kinds != kAnyKind)
        absl::StrAppend(out, ": ", TypeText(var->type, symbols_));
    });
  }

  void PrintBlock(const Block& block, const std::string& indent,
                  const char* ending) {
    for (const Node* node : block.nodes()) {
      text_ += indent;
      if (!node->outputs().empty())
        text_ += Definitions(node->outputs()) + " = ";
      text_ += Label(*node);
      if (node->kind == NodeKind::kMakeList ||
          node->kind == NodeKind::kMakeDict)
        absl::StrAppend(&text_, "[", absl::StrJoin(node->types, ", "), "]");
      absl::StrAppend(&text_, "(", Names(node->inputs()), ")");
      if (node->kind == NodeKind::kLoop)
        absl::StrAppend(&text_, " with ",
                        Definitions(node->block()->parameters()));
      text_ += "\n";
      for (const Block* inner : node->blocks()) {
        const bool empty = inner->first() == nullptr && node->outputs().empty();
        if (inner != node->block() && !empty) text_ += indent + "else\n";
        PrintBlock(*inner, indent + "  ", "yield ");
      }
    }
    if (!block.results().empty() && !block.EndsRun())
      absl::StrAppend(&text_, indent, ending, Names(block.results()), "\n");
  }

  const bool with_types_;
  std::string text_;
  std::map<const Var*, size_t> numbers_;
  SymbolNumbers symbols_;
};

}  // namespace

std::string ToString(const core::Value& value) { return Describe(value, 0); }

std::string ToString(const Type& type) {
  SymbolNumbers symbols;
  return TypeText(type, symbols);
}

std::string Label(const Node& node) {
  if (node.kind == NodeKind::kOperator) return node.name;
  const char* const kind = kKindNames[static_cast<int>(node.kind)];
  switch (node.kind) {
    case NodeKind::kCallMethod:
      return absl::StrCat(kind, "[", node.name, "]");
    case NodeKind::kGetAttribute:
    case NodeKind::kSetAttribute:
      return absl::StrCat(kind, "[", node.index, "]");
    case NodeKind::kTupleSlice:
      return absl::StrCat(kind, "[", node.index, ":", node.index + node.count,
                          "]");
    case NodeKind::kIsInstance:
    case NodeKind::kMakeObject:
      return absl::StrCat(kind, "[", absl::StrJoin(node.types, ", "), "]");
    default:
      return kind;
  }
}

std::string ToString(const Method& method, bool with_types) {
  return Printer(with_types).Print(method);
}

std::string ToString(const Module& module, bool with_types) {
  std::string text;
  const core::Value& object = module.object();
  // Freezing leaves most slots empty.
  int count = static_cast<int>(object.size());
  while (count > 0 && object[count - 1].is_none()) --count;
  for (int slot = 0; slot < count; ++slot) {
    absl::StrAppend(&text, "attribute ", AttributeName(object, slot), " = ",
                    Spell(object[slot]), "\n");
  }
  for (const std::unique_ptr<Method>& method : module.methods)
    absl::StrAppend(&text, text.empty() ? "" : "\n",
                    ToString(*method, with_types));
  return text;
}

std::optional<NodeKind> NodeKindNamed(std::string_view name) {
  const auto* const found = std::ranges::find(kKindNames, name);
  if (found == std::end(kKindNames)) return std::nullopt;
  return static_cast<NodeKind>(found - std::begin(kKindNames));
}

std::optional<Kind> KindNamed(std::string_view name) {
  for (int bit = 0; (kAnyKind >> bit) != 0; ++bit) {
    const Kind kind = static_cast<Kind>(bit);
    if (kind != Kind::kTensor && name == core::KindName(kind)) return kind;
  }
  return std::nullopt;
}

}  // namespace whittle::graph
