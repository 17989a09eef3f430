#include "compiler/graph/graphviz.h"

#include <map>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "catalog/catalog.h"
#include "compiler/graph/print.h"

namespace whittle::graph {
namespace {

constexpr size_t kLongestLine = 72;

constexpr char kOperatorStyle[] = "fillcolor=\"#e3edf9\"";
constexpr char kWritingStyle[] = "fillcolor=\"#fde8cf\"";
constexpr char kFailingStyle[] = "fillcolor=\"#fadbd8\"";
constexpr char kPlainStyle[] = "fillcolor=\"#f2f2f2\"";
constexpr char kEndStyle[] = "shape=ellipse, fillcolor=\"#dff2df\"";

// A quoted label in which nothing has a meaning to Graphviz.
std::string Quote(const std::vector<std::string>& lines) {
  std::string quoted;
  for (const std::string& line : lines) {
    quoted += quoted.empty() ? "\"" : "\\n";
    for (size_t i = 0; i < line.size(); ++i) {
      const char c = line[i];
      const bool continues_character = (c & 0xC0) == 0x80;
      if (i >= kLongestLine && !continues_character) {
        quoted += "...";
        break;
      }
      if (c == '"' || c == '\\') quoted += '\\';
      quoted += absl::ascii_iscntrl(c) ? ' ' : c;
      if (c == '&') quoted += "amp;";
    }
  }
  return quoted + "\"";
}

bool IsDefault(const catalog::Argument& argument, const core::Value& value) {
  if (value.is_none() || ToString(value) == argument.default_value) return true;
  // "int[2] stride=1" means [1, 1].
  for (int64_t i = 0; i < value.size(); ++i) {
    if (ToString(value[i]) != argument.default_value) return false;
  }
  return value.size() > 0;
}

// The raise of an `if` that does nothing else, or null.
const Node* RaiseOfCheck(const Node& node) {
  if (node.kind != NodeKind::kIf || !node.outputs().empty()) return nullptr;
  for (int side = 0; side < 2; ++side) {
    const Node* const first = node.block(side)->first();
    if (first != nullptr && first->kind == NodeKind::kRaise &&
        first->input(0)->constant() != nullptr &&
        node.block(1 - side)->first() == nullptr) {
      return first;
    }
  }
  return nullptr;
}

class Drawing {
 public:
  std::string Draw(const Module& module) {
    for (const std::unique_ptr<Method>& method : module.methods) {
      const bool own = method->class_name == module.class_name();
      OpenCluster(own ? method->name
                      : absl::StrCat(method->class_name, ".", method->name));
      const Block& body = *method->graph.body();
      attributes_[method->self()] = {"self",
                                     own ? module.object() : core::Value()};
      for (size_t i = 1; i < body.parameters().size(); ++i) {
        const Parameter& parameter = method->parameters[i];
        boxes_[body.parameters()[i]] =
            Box({parameter.name.empty() ? absl::StrCat("input ", i - 1)
                                        : parameter.name,
                 parameter.type},
                kEndStyle);
      }
      DrawBlock(body);
      if (!body.EndsRun()) BoxUsing({"return"}, kEndStyle, body.results());
      nodes_ += "}\n";
    }
    // An edge inside a cluster would pull both of its ends into it.
    return absl::StrCat(
        "digraph model {\n"
        "graph [fontname=Helvetica, labeljust=l, color=gray60, ranksep=0.3];\n"
        "node [fontname=Helvetica, fontsize=11, shape=box, style=filled];\n"
        "edge [fontname=Helvetica, fontsize=9];\n",
        nodes_, edges_, "}\n");
  }

 private:
  struct Attribute {
    std::string path;
    core::Value value;  // As it was loaded.
  };

  void OpenCluster(const std::string& title) {
    absl::StrAppend(&nodes_, "subgraph cluster", count_++,
                    " {\nlabel=", Quote({title}), ";\n");
  }

  int Box(const std::vector<std::string>& lines, const char* style) {
    absl::StrAppend(&nodes_, "n", count_, " [label=", Quote(lines), ", ", style,
                    "];\n");
    return count_++;
  }

  void Edge(int from, int to, std::string_view settings) {
    absl::StrAppend(&edges_, "n", from, " -> n", to, " [", settings, "];\n");
  }

  // What stands in a box in place of an arrow.
  std::string Inline(const Var* var) {
    if (var->constant() != nullptr) return ToString(*var->constant());
    const Attribute& attribute = attributes_[var];
    if (attribute.value.tensor() == nullptr) return attribute.path;
    return absl::StrCat(attribute.path, ": ", ToString(attribute.value));
  }

  int BoxUsing(std::vector<std::string> lines, const char* style,
               const std::vector<Var*>& inputs,
               const catalog::Operator* op = nullptr) {
    std::vector<std::pair<int, std::string>> arrows;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const catalog::Argument* const argument =
          op != nullptr && i < op->schema.arguments.size()
              ? &op->schema.arguments[i]
              : nullptr;
      const std::string name = argument ? argument->name : absl::StrCat(i);
      const core::Value* const constant = inputs[i]->constant();
      if (const auto source = boxes_.find(inputs[i]); source != boxes_.end()) {
        arrows.emplace_back(source->second, name);
      } else if (!argument || !constant || !IsDefault(*argument, *constant)) {
        lines.push_back(absl::StrCat(name, " = ", Inline(inputs[i])));
      }
    }
    const int box = Box(lines, style);
    for (const auto& [source, name] : arrows)
      Edge(source, box, arrows.size() > 1 ? "label=" + Quote({name}) : "");
    return box;
  }

  static const char* StyleOf(const Node& node) {
    if (node.EndsRun()) return kFailingStyle;
    if (node.kind == NodeKind::kSetAttribute) return kWritingStyle;
    if (node.op == nullptr) return kPlainStyle;
    return node.op->form == catalog::Form::kFunctional ? kOperatorStyle
                                                       : kWritingStyle;
  }

  void DrawBlock(const Block& block) {
    for (const Node* node : block.nodes()) {
      if (node->kind == NodeKind::kGetAttribute &&
          attributes_.contains(node->input(0))) {
        NoteAttribute(*node);
      } else if (const Node* raise = RaiseOfCheck(*node)) {
        BoxUsing({"check", raise->input(0)->constant()->text()}, kPlainStyle,
                 node->inputs());
      } else {
        int box =
            BoxUsing({Label(*node)}, StyleOf(*node), node->inputs(), node->op);
        if (!node->blocks().empty()) box = DrawBlocks(*node, box);
        for (const Var* output : node->outputs()) boxes_[output] = box;
      }
    }
  }

  void NoteAttribute(const Node& node) {
    const Attribute& object = attributes_[node.input(0)];
    const std::string name = object.value.is(core::Kind::kObject)
                                 ? AttributeName(object.value, node.index)
                                 : absl::StrCat(node.index);
    attributes_[node.output()] = {
        object.path == "self" ? name : absl::StrCat(object.path, ".", name),
        object.value[node.index]};
  }

  // Returns the box at which the blocks end.
  int DrawBlocks(const Node& node, int start) {
    const int end = Box({"end " + Label(node)}, kPlainStyle);
    for (const Block* block : node.blocks()) {
      OpenCluster(node.kind == NodeKind::kLoop ? "body"
                  : block == node.block(0)     ? "then"
                                               : "else");
      for (const Var* parameter : block->parameters())
        boxes_[parameter] = start;
      const int first = count_;
      DrawBlock(*block);
      if (!block->EndsRun())
        Edge(BoxUsing({"yield"}, kPlainStyle, block->results()), end, "");
      nodes_ += "}\n";
      Edge(start, first, "style=dashed");
    }
    return end;
  }

  std::string nodes_;
  std::string edges_;
  int count_ = 0;                    // Of boxes and clusters.
  std::map<const Var*, int> boxes_;  // The box that makes each variable.
  std::map<const Var*, Attribute> attributes_;
};

}  // namespace

std::string ToGraphviz(const Module& module) { return Drawing().Draw(module); }

}  // namespace whittle::graph
