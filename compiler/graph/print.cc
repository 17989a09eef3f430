#include "compiler/graph/print.h"

#include <map>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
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

class Printer {
 public:
  std::string Print(const Method& method) {
    const Block& body = *method.graph.body();
    text_ = absl::StrCat("method ", method.name, "(");
    for (size_t i = 0; i < method.parameters.size(); ++i) {
      const Parameter& parameter = method.parameters[i];
      absl::StrAppend(&text_, i > 0 ? ", " : "", Name(body.parameters()[i]),
                      " ", parameter.name);
      if (i > 0) absl::StrAppend(&text_, ": ", parameter.type);
      if (!parameter.default_value.is_none())
        absl::StrAppend(&text_, " = ", ToString(parameter.default_value));
    }
    absl::StrAppend(&text_, ") -> ", method.return_type, "\n");
    PrintBlock(body, "  ", "return ");
    return text_;
  }

 private:
  std::string Name(const Var* var) {
    if (var->constant() != nullptr) return ToString(*var->constant());
    return absl::StrCat("%",
                        numbers_.emplace(var, numbers_.size()).first->second);
  }

  std::string Names(const std::vector<Var*>& vars) {
    return absl::StrJoin(vars, ", ", [this](std::string* out, const Var* var) {
      *out += Name(var);
    });
  }

  void PrintBlock(const Block& block, const std::string& indent,
                  const char* ending) {
    for (const Node* node : block.nodes()) {
      text_ += indent;
      if (!node->outputs().empty()) text_ += Names(node->outputs()) + " = ";
      absl::StrAppend(&text_, Label(*node), "(", Names(node->inputs()), ")");
      if (node->kind == NodeKind::kLoop)
        absl::StrAppend(&text_, " with ", Names(node->block()->parameters()));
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

  std::string text_;
  std::map<const Var*, size_t> numbers_;
};

}  // namespace

std::string ToString(const core::Value& value) { return Describe(value, 0); }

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

std::string ToString(const Method& method) { return Printer().Print(method); }

std::string ToString(const Module& module) {
  std::string text;
  for (const std::unique_ptr<Method>& method : module.methods)
    absl::StrAppend(&text, text.empty() ? "" : "\n", ToString(*method));
  return text;
}

}  // namespace whittle::graph
