#include "compiler/passes/polynomial.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/passes/steps.h"

namespace whittle::compiler {
namespace {

// No formula that a pass knows is larger.
constexpr size_t kMostTerms = 4;

Polynomial Constant(double number) { return {{{}, number}}; }

// A term that cancels stays, since its variable still broadcasts.
Polynomial Sum(Polynomial a, const Polynomial& b, double factor) {
  for (const auto& [term, coefficient] : b) a[term] += factor * coefficient;
  return a;
}

Polynomial Product(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  for (const auto& [left, first] : a) {
    for (const auto& [term, second] : b) {
      std::multiset<Var*> both = left;
      both.insert(term.begin(), term.end());
      product[both] += first * second;
    }
  }
  return product;
}

}  // namespace

bool AreClose(const Polynomial& a, const Polynomial& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return x.first == y.first &&
           std::abs(x.second - y.second) <= 1e-5 * std::abs(y.second);
  });
}

bool IsUnchangedUntil(PassContext& context, const Var& var, const Node& earlier,
                      const Node& later) {
  constexpr int kMostNodesBetween = 256;
  const graph::AliasAnalysis& aliases = context.aliases();
  if (!aliases.IsWritten(&var)) return true;
  const Node* node = &earlier;
  for (int count = 0; node != &later; node = node->next()) {
    if (node == nullptr || ++count > kMostNodesBetween ||
        node->kind == NodeKind::kCallMethod)
      return false;
    bool writes = false;
    const auto visit = [&](const Node* each) {
      for (int i = 0; i < std::ssize(each->inputs()); ++i)
        writes |=
            graph::WritesTo(*each, i) && aliases.MayAlias(each->input(i), &var);
    };
    visit(node);
    for (const Block* block : node->blocks()) {
      graph::ForEachNode(block, [&](const Node* inner) {
        writes |= inner->kind == NodeKind::kCallMethod;
        visit(inner);
      });
    }
    if (writes) return false;
  }
  return true;
}

Expression::Expression(PassContext& context, Node* root)
    : context_(context),
      root_(*root),
      dtypes_(root->output()->type.dtypes),
      is_plain_(dtypes_ == SetOf(DType::kFloat32) ||
                dtypes_ == SetOf(DType::kFloat64)) {}

Var* Expression::Read(const Node& reader, int input) {
  const graph::Type& type = context_.types().OfInput(reader, input);
  is_plain_ = is_plain_ && type.kinds == graph::OnlyKind(core::Kind::kTensor) &&
              type.dtypes == dtypes_ &&
              IsUnchangedUntil(context_, *reader.input(input), reader, root_);
  return reader.input(input);
}

Node* Expression::Producer(const Var* var, std::string_view name,
                           size_t readers) {
  Node* const node = var->producer();
  const bool matches = node != nullptr && node->owner() == root_.owner() &&
                       var->uses().size() == readers &&
                       graph::BaseName(*node) == name &&
                       !graph::IsInPlace(*node);
  return matches ? node : nullptr;
}

std::optional<double> Expression::Number(const Var* var) {
  const core::Value* const value = context_.Fixed(var);
  if (value == nullptr) return std::nullopt;
  if (value->is_number()) return value->real();
  const core::Tensor* const tensor = value->tensor();
  if (tensor == nullptr || tensor->rank() != 0 || tensor->is_quantized() ||
      (SetOf(tensor->dtype) & (kFloatingDTypes | SetOf(DType::kInt64))) == 0)
    return std::nullopt;
  return graph::ElementsOf(*tensor)[0];
}

std::optional<Polynomial> Expression::ExpandNode(const Node& node) {
  if (node.op == nullptr || node.inputs().empty() || graph::IsInPlace(node) ||
      --nodes_left_ < 0)
    return std::nullopt;
  const std::string_view name = graph::BaseName(node);
  const size_t count = node.inputs().size();
  const std::optional<double> last = Number(node.inputs().back());
  if (name == "aten::mul") return Product(Expand(node, 0), Expand(node, 1));
  if ((name == "aten::add" || name == "aten::sub") && count == 3 && last) {
    return Sum(Expand(node, 0), Expand(node, 1),
               name == "aten::add" ? *last : -*last);
  }
  if (name == "aten::div" && count == 2 && last)
    return Product(Expand(node, 0), Constant(1 / *last));
  if (name == "aten::square" ||
      (name == "aten::pow" && (last == 2 || last == 3))) {
    const Polynomial base = Expand(node, 0);
    const Polynomial square = Product(base, base);
    return last == 3 && count == 2 ? Product(square, base) : square;
  }
  return std::nullopt;
}

Polynomial Expression::Expand() {
  return ExpandNode(root_).value_or(Polynomial());
}

Polynomial Expression::Expand(const Node& reader, int input) {
  if (const std::optional<double> number = Number(reader.input(input)))
    return Constant(*number);
  Var* const var = Read(reader, input);
  const Node* const node = var->producer();
  if (is_plain_ && node != nullptr && node->owner() == root_.owner() &&
      var->uses().size() == 1) {
    std::optional<Polynomial> inner = ExpandNode(*node);
    if (inner && inner->size() <= kMostTerms &&
        std::ranges::all_of(*inner, [](const auto& term) {
          return term.first.size() <= kMostTerms;
        }))
      return *std::move(inner);
  }
  return {{{var}, 1}};
}

bool RewriteFormulas(PassContext& context,
                     const std::function<bool(Node*)>& rewrite) {
  const std::set<const Node*> exact =
      NodesThatReachSteps(context, Quantizers::kAreNotSteps);
  return context.RewriteTypedNodes([&](Node* node) {
    return node->op != nullptr && node->outputs().size() == 1 &&
           !graph::IsInPlace(*node) && !exact.contains(node) && rewrite(node);
  });
}

}  // namespace whittle::compiler
