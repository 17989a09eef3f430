// Small errors of different weights add up in their squares. So each weight is
// tried once, alone and at its narrowest, and every step to a narrower form
// gets a price: the squared error that it adds for each byte that it saves. The
// steps are then taken from the cheapest on, and the model itself tells how
// far.

#include "compiler/quantize/choose.h"

#include <algorithm>
#include <bit>
#include <map>
#include <memory>
#include <ostream>
#include <span>

#include "absl/strings/str_format.h"
#include "compiler/quantize/candidates.h"
#include "util/progress.h"
#include "util/status_macros.h"

namespace whittle::compiler {
namespace {

// The prices need only be right within a small factor.
constexpr int64_t kMostPricingSamples = 8;
// The last samples, one in so many, take no part in the search.
constexpr int64_t kHeldOutShare = 4;
// So many steps beyond the first that fails are tried by themselves.
constexpr int kMostLaterSteps = 8;
// For the records, padding and code of a narrow weight, beside its bytes.
constexpr int64_t kRecordBytes = 768;

struct Step {
  Candidate* weight;
  int form;  // From the one before it.
  double price;

  int64_t saved() const {
    return weight->forms()[form - 1].bytes - weight->forms()[form].bytes;
  }
  bool is_next() const {
    return &weight->taken() == &weight->forms()[form - 1];
  }
  bool is_last_taken() const {
    return &weight->taken() == &weight->forms()[form];
  }
};

class Chooser {
 public:
  Chooser(graph::Module& module, const Search& search)
      : search_(search),
        weights_(FindCandidates(module)),
        tuning_(search.samples -
                std::max<int64_t>(search.samples / kHeldOutShare,
                                  search.samples > 1 ? 1 : 0)) {}

  absl::Status Run(WeightPlan& plan, std::ostream& report) {
    WHITTLE_RETURN_IF_ERROR(PriceSteps());
    WHITTLE_RETURN_IF_ERROR(search_.max_size ? FitSize(*search_.max_size)
                                             : FitTolerance(tuning_));
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<double> errors,
                             search_.measure(search_.samples));
    const double held_out = Largest(std::span(errors).subspan(tuning_));
    const bool widens = !search_.max_size && held_out > search_.tolerance;
    if (widens) WHITTLE_RETURN_IF_ERROR(FitTolerance(search_.samples));

    for (const std::unique_ptr<Candidate>& weight : weights_) {
      const Candidate::Form& form = weight->taken();
      for (const core::Value& view : weight->views())
        plan.Choose(view, form.format);
      report << absl::StrFormat("  %-44s %10s %10d\n", weight->description(),
                                NameOf(form.format), form.bytes);
    }
    report << absl::StrFormat(
        "  tuned on %d of %d calibration inputs: largest error %.2g\n", tuning_,
        search_.samples, Largest(std::span(errors).first(tuning_)));
    if (tuning_ == search_.samples) {
      report << "  none is left to check that on; give more\n";
    } else {
      report << absl::StrFormat(
          "  on the other %d, which it was not tuned on: largest error "
          "%.2g%s\n",
          search_.samples - tuning_, held_out,
          widens ? ", so weights were widened until those passed too" : "");
    }
    return absl::OkStatus();
  }

 private:
  static double Largest(std::span<const double> errors) {
    return errors.empty() ? 0 : std::ranges::max(errors);
  }

  absl::StatusOr<double> LargestError(int64_t samples) const {
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<double> errors,
                             search_.measure(samples));
    return Largest(errors);
  }

  absl::StatusOr<double> SquaredError() const {
    WHITTLE_ASSIGN_OR_RETURN(
        const std::vector<double> errors,
        search_.measure(std::min(tuning_, kMostPricingSamples)));
    double sum = 0;
    for (const double error : errors) sum += error * error;
    return sum;
  }

  absl::Status PriceSteps() {
    util::Activity activity("measuring what each weight's rounding costs");
    WHITTLE_ASSIGN_OR_RETURN(const double floor, SquaredError());
    for (int64_t done = 0;
         const std::unique_ptr<Candidate>& weight : weights_) {
      activity.SetProgress(done++, std::ssize(weights_));
      const std::vector<Candidate::Form>& forms = weight->forms();
      const int last = static_cast<int>(forms.size()) - 1;
      if (last == 0) continue;
      weight->Take(last);
      WHITTLE_ASSIGN_OR_RETURN(const double error, SquaredError());
      weight->Take(0);
      // A weight that the samples do not reach is not free, only cheap.
      const double added = std::max({error - floor, floor / 64, 1e-12});
      double price = 0;
      for (int form = 1; form <= last; ++form) {
        Step& step = steps_.emplace_back(Step{weight.get(), form});
        const double share =
            (forms[form].squared_error - forms[form - 1].squared_error) /
            forms[last].squared_error;
        // A weight's steps must stay in their order.
        if (share > 0)
          price = std::max(price,
                           added * share / static_cast<double>(step.saved()));
        step.price = price;
      }
    }
    std::ranges::stable_sort(steps_, {}, &Step::price);
    return absl::OkStatus();
  }

  void TakeFirstSteps(size_t count) {
    std::map<Candidate*, int> forms;
    for (const Step& step : std::span(steps_).first(count))
      forms[step.weight] = step.form;
    for (const std::unique_ptr<Candidate>& weight : weights_)
      weight->Take(forms[weight.get()]);
  }

  absl::Status FitTolerance(int64_t samples) {
    util::Activity activity("searching for the narrowest weights");
    const int64_t trials = std::bit_width(steps_.size()) + kMostLaterSteps;
    int64_t done = 0;
    const auto passes = [&]() -> absl::StatusOr<bool> {
      activity.SetProgress(done++, trials);
      WHITTLE_ASSIGN_OR_RETURN(const double error, LargestError(samples));
      return error <= search_.tolerance;
    };
    size_t good = 0;
    for (size_t bad = steps_.size() + 1; bad - good > 1;) {
      const size_t count = (good + bad) / 2;
      TakeFirstSteps(count);
      WHITTLE_ASSIGN_OR_RETURN(const bool is_good, passes());
      (is_good ? good : bad) = count;
    }
    TakeFirstSteps(good);
    for (size_t i = good + 1; i < steps_.size() && done < trials; ++i) {
      const Step& step = steps_[i];
      if (!step.is_next()) continue;
      step.weight->Take(step.form);
      WHITTLE_ASSIGN_OR_RETURN(const bool is_good, passes());
      if (!is_good) step.weight->Take(step.form - 1);
    }
    return absl::OkStatus();
  }

  absl::Status FitSize(int64_t max_size) {
    int64_t size = search_.float_size + kRecordBytes * std::ssize(weights_);
    size_t count = 0;
    while (size > max_size && count < steps_.size())
      size -= steps_[count++].saved();
    TakeFirstSteps(count);
    // The last step may have saved more than was needed.
    while (count-- > 0) {
      const Step& step = steps_[count];
      if (!step.is_last_taken() || size + step.saved() > max_size) continue;
      size += step.saved();
      step.weight->Take(step.form - 1);
    }
    return absl::OkStatus();
  }

  const Search& search_;
  const std::vector<std::unique_ptr<Candidate>> weights_;
  const int64_t tuning_;  // The first samples.
  std::vector<Step> steps_;
};

}  // namespace

absl::Status ChooseWeights(graph::Module& module, const Search& search,
                           WeightPlan& plan, std::ostream& report) {
  return Chooser(module, search).Run(plan, report);
}

}  // namespace whittle::compiler
