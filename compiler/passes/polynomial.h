// Arithmetic on tensors as polynomials, so that a pass recognises a formula
// however an exporter ordered and grouped it.

#ifndef WHITTLE_COMPILER_PASSES_POLYNOMIAL_H_
#define WHITTLE_COMPILER_PASSES_POLYNOMIAL_H_

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "compiler/passes/pass.h"

namespace whittle::compiler {

// The coefficient of each product of variables. The constant term has none.
using Polynomial = std::map<std::multiset<Var*>, double>;

// Whether they have the same terms, with coefficients that differ no more than
// when they are written to six digits.
bool AreClose(const Polynomial& a, const Polynomial& b);

// Whether `later` would read from `var` what `earlier` does, which comes before
// it in its block.
bool IsUnchangedUntil(PassContext& context, const Var& var, const Node& earlier,
                      const Node& later);

// Reads the expression that ends at one node. It looks only into values that
// have a single reader in the same block, so what it has read is dead once that
// node is replaced. It needs the context's types.
class Expression {
 public:
  Expression(PassContext& context, Node* root);

  // Whether the root gives float32 or float64, and each tensor that was read
  // has that dtype and is unchanged at the root. Ask after reading.
  bool IsPlain() const { return is_plain_; }

  // The root's result, or that of the node's input.
  Polynomial Expand();
  Polynomial Expand(const Node& reader, int input);
  // The node's input, without looking into it.
  Var* Read(const Node& reader, int input);

  // The node that makes `var` if it calls that operator, and `var` has just
  // that many readers. Otherwise null.
  Node* Producer(const Var* var, std::string_view name, size_t readers = 1);
  // A constant number, or a constant tensor without dimensions.
  std::optional<double> Number(const Var* var);

 private:
  std::optional<Polynomial> ExpandNode(const Node& node);

  PassContext& context_;
  const Node& root_;
  const DTypeSet dtypes_;
  bool is_plain_;
  int nodes_left_ = 16;
};

// Runs `rewrite` on the calls that may reach no step. Those that may are left,
// since a fused operator rounds in its own way. A quantizer does not count:
// every formula of a quantized transformer leads to one, and its ties differ
// after an integer layer anyway.
bool RewriteFormulas(PassContext& context,
                     const std::function<bool(Node*)>& rewrite);

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_POLYNOMIAL_H_
