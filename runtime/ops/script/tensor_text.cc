// str(value), which shows a tensor's elements as PyTorch's C++ printer does.

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/elements.h"
#include "runtime/ops/support/text_builder.h"

namespace whittle::ops {
namespace {

constexpr int kLineWidth = 80;

class TensorPrinter {
 public:
  TensorPrinter(OperatorCall& call, Tensor* tensor, TextBuilder& text)
      : call_(call), tensor_(tensor), text_(text) {}

  void Print() {
    const int rank = tensor_->rank();
    const int64_t count = tensor_->numel();
    if (rank == 0) {
      PutShortest(At(0));
      text_.Put("\n");
    } else if (count > 0 && rank <= 2) {
      PutMatrix(0, tensor_->sizes[0], rank == 2 ? tensor_->sizes[1] : 1, "");
    } else if (count > 0) {
      const int64_t step = tensor_->sizes.Product(rank - 2);
      for (int64_t first = 0; first < count && call_.ok(); first += step)
        PutSlice(first);
    }
    PutType();
  }

 private:
  double At(int64_t index) { return ReadElement(call_, tensor_, index).real(); }

  void PutType() {
    static constexpr char kNames[][9] = {"Byte", "Char", "Short", "Int",
                                         "Long", "Half", "Float", "Double"};
    const DType dtype = tensor_->dtype;
    text_.Put("[ CPU");
    text_.Put(dtype == DType::kBool       ? "Bool"
              : dtype == DType::kBFloat16 ? "BFloat16"
                                          : kNames[static_cast<int>(dtype)]);
    text_.Put("Type{");
    for (int dim = 0; dim < tensor_->rank(); ++dim) {
      if (dim > 0) text_.Put(",");
      text_.PutInteger(tensor_->sizes[dim]);
    }
    text_.Put("} ]");
  }

  // With the fewest digits that read back as the same number.
  void PutShortest(double number) {
    char digits[40];
    int precision = 0;
    while (std::snprintf(digits, sizeof(digits), "%.*e", precision, number) >
               0 &&
           precision < 16 && std::strtod(digits, nullptr) != number) {
      ++precision;
    }
    const int64_t exponent =
        std::isfinite(number)
            ? std::strtol(std::strchr(digits, 'e') + 1, nullptr, 10)
            : 99;
    if (exponent >= -4 && exponent < 16) {
      std::snprintf(
          digits, sizeof(digits), "%.*f",
          precision > exponent ? precision - static_cast<int>(exponent) : 0,
          number);
    }
    text_.Put(digits);
  }

  // One width and notation for all the elements of a matrix.
  void ChooseFormat(int64_t first, int64_t count) {
    bool whole = true;
    double smallest = INFINITY;
    double largest = 0;
    for (int64_t i = first; i < first + count; ++i) {
      const double magnitude = std::fabs(At(i));
      if (!std::isfinite(magnitude)) continue;
      whole = whole && magnitude == std::ceil(magnitude);
      smallest = std::fmin(smallest, magnitude);
      largest = std::fmax(largest, magnitude);
    }
    const auto digits = [](double x) {
      return x == 0 || std::isinf(x)
                 ? 1
                 : static_cast<int>(std::floor(std::log10(x))) + 1;
    };
    const int low = digits(smallest);
    const int high = digits(largest);
    scale_ = 1;
    notation_ = whole ? "%*g" : "%*.4f";
    if (whole ? high > 9 : high - low > 4) {
      notation_ = "%*.4e";
      width_ = !whole && (std::abs(high) > 99 || std::abs(low) > 99) ? 12 : 11;
    } else if (whole) {
      width_ = high + 1;
    } else if (high > 5 || high < 0) {
      width_ = 7;
      // Not every C library's pow gives the nearest number.
      char power[16];
      std::snprintf(power, sizeof(power), "1e%d", static_cast<int>(high) - 1);
      scale_ = std::strtod(power, nullptr);
    } else {
      width_ = high == 0 ? 7 : high + 6;
    }
  }

  void PutSlice(int64_t first) {
    const int rank = tensor_->rank();
    text_.Put(first == 0 ? "(" : "\n(");
    for (int dim = 0; dim < rank - 2; ++dim) {
      text_.PutInteger(
          first / tensor_->sizes.Product(dim + 1) % tensor_->sizes[dim] + 1);
      text_.Put(",");
    }
    text_.Put(".,.) = \n");
    PutMatrix(first, tensor_->sizes[rank - 2], tensor_->sizes[rank - 1], " ");
  }

  void PutMatrix(int64_t first, int64_t rows, int64_t columns,
                 const char* indent) {
    ChooseFormat(first, rows * columns);
    const int64_t per_line =
        (kLineWidth - static_cast<int>(std::strlen(indent))) / (width_ + 1);
    for (int64_t left = 0; left < columns; left += per_line) {
      const int64_t right =
          left + per_line < columns ? left + per_line : columns;
      if (per_line < columns) {
        text_.Put(left == 0 ? "Columns " : "\nColumns ");
        text_.PutInteger(left + 1);
        text_.Put(" to ");
        text_.PutInteger(right);
        text_.Put(indent);
      }
      if (scale_ != 1) {
        PutShortest(scale_);
        text_.Put(" *\n");
        text_.Put(indent);
      }
      for (int64_t row = 0; row < rows; ++row) {
        if (row > 0) text_.Put(indent);
        for (int64_t column = left; column < right; ++column) {
          char number[32];
          std::snprintf(number, sizeof(number), notation_, width_,
                        At(first + row * columns + column) / scale_);
          text_.Put(number);
          text_.Put(column + 1 < right ? " " : "\n");
        }
        if (row + 1 < rows && scale_ != 1 && tensor_->rank() > 1)
          text_.Put(" ");
      }
    }
  }

  OperatorCall& call_;
  Tensor* const tensor_;
  TextBuilder& text_;
  const char* notation_ = "";
  int width_ = 0;
  double scale_ = 1;
};

}  // namespace

void ValueToString(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kElem);
  TextBuilder text(call);
  if (call.tensor(kElem) != nullptr) {
    TensorPrinter(call, call.tensor(kElem), text).Print();
  } else {
    text.PutValue(call.arg(kElem));
  }
  call.Return(text.Finish());
}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(ValueToString),
     DTypeRule::kNone,
     {},
     "aten::str(t elem) -> str",
     kPure,
     {.reads_data = true}},
};
WHITTLE_OPERATOR_FAMILY(tensor_text, kOperators);

}  // namespace whittle::ops
