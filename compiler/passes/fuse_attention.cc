// Recognises softmax(scale * query @ key + mask) @ value, also where the scores
// go through masked_fill. They are its largest tensor, and then never exist.
//
// aten::scaled_dot_product_attention would not do: it gives zeros for such rows
// where a plain softmax gives NaN, and its result has other strides.

#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "compiler/passes/polynomial.h"

namespace whittle::compiler {
namespace {

class Matcher {
 public:
  Matcher(PassContext& context, Node* root)
      : context_(context), root_(root), expression_(context, root) {}

  bool Fuse() {
    Var* const value = Matrix(*root_, 1);
    const Node* const softmax = Softmax(Matrix(*root_, 0));
    const Node* const product = softmax != nullptr ? Scores(*softmax) : nullptr;
    if (product == nullptr) return false;
    Matrix(*product, 0);
    Matrix(*product, 1);
    Var* const query = Unscaled(*product, 0);
    Var* const key = Unscaled(*product, 1);
    if (!expression_.IsPlain() || !are_matrices_ || !std::isnormal(scale_))
      return false;
    Builder b = Builder::Before(root_);
    std::vector<Var*> inputs = {query,
                                key,
                                value,
                                mask_ != nullptr ? mask_ : b.None(),
                                b.Constant(scale_),
                                b.Constant(is_safe_)};
    if (hidden_ != nullptr)
      inputs.insert(inputs.end(), {hidden_, b.Constant(fill_)});
    context_.Replace(root_, {b.Call("whittle::attention", inputs)});
    return true;
  }

 private:
  Var* Matrix(const Node& product, int input) {
    const graph::Ranks ranks = context_.types().OfInput(product, input).ranks;
    are_matrices_ = are_matrices_ && (ranks & ~graph::RanksFrom(2)) == 0;
    return expression_.Read(product, input);
  }

  // Moves any constant factor of the input into the scale.
  Var* Unscaled(const Node& reader, int input) {
    const Polynomial sum = expression_.Expand(reader, input);
    if (sum.size() != 1 || sum.begin()->first.size() != 1)
      return reader.input(input);
    scale_ *= sum.begin()->second;
    return *sum.begin()->first.begin();
  }

  // Exporters spell PyTorch's safe softmax as where(isnan(p), 0, p).
  const Node* GuardedSoftmax(const Var* weights) {
    const Node* const guard = expression_.Producer(weights, "aten::where");
    if (guard == nullptr || guard->inputs().size() != 3 ||
        expression_.Number(guard->input(1)) != 0)
      return nullptr;
    const Node* const test =
        expression_.Producer(guard->input(0), "aten::isnan");
    if (test == nullptr || test->input(0) != guard->input(2) ||
        context_.aliases().IsWritten(guard->input(0)))
      return nullptr;
    return expression_.Producer(expression_.Read(*guard, 2), "aten::softmax",
                                /*readers=*/2);
  }

  const Node* Softmax(const Var* weights) {
    const Node* softmax = expression_.Producer(weights, "aten::softmax");
    if (softmax == nullptr)
      softmax = expression_.Producer(weights, "aten::_softmax");
    if (softmax == nullptr) {
      softmax = expression_.Producer(weights, "aten::_safe_softmax");
      if (softmax == nullptr) softmax = GuardedSoftmax(weights);
      is_safe_ = true;
    }
    if (softmax == nullptr) return nullptr;
    const std::optional<double> dim = expression_.Number(softmax->input(1));
    const std::optional<int> rank =
        graph::SoleRank(context_.types().OfInput(*softmax, 0).ranks);
    return dim == -1 || (rank && dim == *rank - 1) ? softmax : nullptr;
  }

  // The product of the query and the key, if the input is a multiple of one.
  const Node* ScaledProduct(const Node& reader, int input) {
    const double before = scale_;
    const Var* const scores = Unscaled(reader, input);
    for (const char* name : {"aten::matmul", "aten::bmm"}) {
      if (const Node* product = expression_.Producer(scores, name))
        return product;
    }
    scale_ = before;
    return nullptr;
  }

  const Node* FilledProduct(const Node& reader, int input) {
    // The inputs that are the scores, the mask and the number.
    std::array<int, 3> roles = {0, 1, 2};
    const Node* filling =
        expression_.Producer(reader.input(input), "aten::masked_fill");
    if (filling == nullptr) {
      // As a decomposed export spells it.
      filling = expression_.Producer(reader.input(input), "aten::where");
      roles = {2, 0, 1};
    }
    if (filling == nullptr || filling->inputs().size() != 3)
      return ScaledProduct(reader, input);
    expression_.Read(reader, input);
    Var* const hidden = filling->input(roles[1]);
    const std::optional<double> fill =
        expression_.Number(filling->input(roles[2]));
    if (!fill || context_.aliases().IsWritten(hidden)) return nullptr;
    const Node* const product = ScaledProduct(*filling, roles[0]);
    if (product != nullptr) {
      hidden_ = hidden;
      fill_ = *fill;
    }
    return product;
  }

  const Node* Scores(const Node& softmax) {
    const Node* const sum =
        expression_.Producer(expression_.Read(softmax, 0), "aten::add");
    if (sum == nullptr) return FilledProduct(softmax, 0);
    if (sum->name != "aten::add.Tensor" ||
        expression_.Number(sum->input(2)) != 1)
      return nullptr;
    for (int side = 0; side < 2; ++side) {
      if (const Node* product = FilledProduct(*sum, side)) {
        mask_ = expression_.Read(*sum, 1 - side);
        return product;
      }
    }
    return nullptr;
  }

  PassContext& context_;
  Node* const root_;
  Expression expression_;
  Var* mask_ = nullptr;
  Var* hidden_ = nullptr;
  double fill_ = 0;
  double scale_ = 1;
  bool is_safe_ = false;
  bool are_matrices_ = true;
};

}  // namespace

bool FuseAttention(PassContext& context) {
  if (context.options().portable) return false;
  // No step stands in the way: the last product's bits differ anyway.
  return context.RewriteTypedNodes([&](Node* node) {
    return (node->name == "aten::matmul" || node->name == "aten::bmm") &&
           node->op != nullptr && Matcher(context, node).Fuse();
  });
}

}  // namespace whittle::compiler
