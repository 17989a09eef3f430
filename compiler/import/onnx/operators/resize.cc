// Resize and Upsample. PyTorch's operators serve the common modes, and the
// others gather along one axis at a time. Coordinates are float32, as in ONNX
// Runtime, since rounding decides which element is the nearest.

#include <cmath>
#include <utility>
#include <vector>

#include "compiler/graph/constants.h"
#include "compiler/import/onnx/operators/families.h"

namespace whittle::compiler::onnx {
namespace {

enum class Mode { kNearest, kLinear, kCubic };
enum class Mapping {
  kAsymmetric,
  kHalfPixel,
  kPyTorchHalfPixel,
  kHalfPixelSymmetric,
  kAlignCorners,
  kHalfPixelForNearest,
  kCropAndResize,
};
enum class Rounding { kByScale, kHalfDown, kHalfUp, kFloor, kCeil };

struct ResizedAxis {
  int dim;
  Int from;
  Int to;
  Term scale;  // These are tensors without dimensions.
  Term crop_start;
  Term crop_end;

  std::optional<double> FixedScale() const {
    if (scale.constant() == nullptr) return std::nullopt;
    return graph::ElementsOf(*scale.constant())[0];
  }
};

class Resizer {
 public:
  explicit Resizer(NodeCall& c)
      : c_(c),
        x_(c.input(0)),
        mode_(c.String("mode") == "bilinear"
                  ? Mode::kLinear
                  : static_cast<Mode>(
                        c.Choice("mode", {"nearest", "linear", "cubic"}))),
        mapping_(static_cast<Mapping>(
            c.Choice("coordinate_transformation_mode",
                     {"asymmetric", "half_pixel", "pytorch_half_pixel",
                      "half_pixel_symmetric", "align_corners",
                      "tf_half_pixel_for_nn", "tf_crop_and_resize"}))),
        rounding_(static_cast<Rounding>(c.Choice(
            "nearest_mode", {"", "round_prefer_floor", "round_prefer_ceil",
                             "floor", "ceil"}))) {}

  void Run() {
    ReadAxes();
    Ints shape = UnknownSizes(rank_);
    for (int dim = 0; dim < rank_; ++dim) shape[dim] = x_.Size(dim);
    for (const ResizedAxis& axis : axes_) shape[axis.dim] = axis.to;
    std::erase_if(axes_,
                  [&](const ResizedAxis& axis) { return IsUnchanged(axis); });
    Term y = axes_.empty() ? x_.term() : ByOperator(shape);
    if (!y) y = ByGathering();
    c_.ReturnOperand({y, x_.type, shape});
  }

 private:
  Term Real(const Int& number) const {
    return c_.emitter.Full({}, number, DType::kFloat32);
  }

  Operand Scales() const {
    if (c_.Has("scales")) {
      const std::vector<double>& scales = c_.Get("scales").reals;
      return ConstantOperand(
          c_.emitter,
          graph::TensorOf(DType::kFloat32, {std::ssize(scales)}, scales));
    }
    return c_.input(c_.version < 11 ? 1 : 2);
  }

  void ReadAxes() {
    const bool has_sizes = c_.has(3) && c_.input(3).ElementCount() != 0;
    const Ints sizes = has_sizes ? c_.input(3).ToInts() : Ints();
    const Operand scales = has_sizes ? Operand() : Scales();
    Ints dims = c_.Integers("axes");
    rank_ = x_.shape || !dims.empty()
                ? x_.rank()
                : static_cast<int>(UnknownSizes(has_sizes ? std::ssize(sizes)
                                                          : scales.FixedSize(0))
                                       .size());
    for (int dim = 0, all = dims.empty() ? rank_ : 0; dim < all; ++dim)
      dims.emplace_back(dim);
    const int64_t count = std::ssize(dims);
    if ((has_sizes ? std::ssize(sizes)
                   : scales.ElementCount().value_or(count)) != count)
      Misfit("it needs a scale or a size for each axis");
    for (int64_t i = 0; i < count; ++i) {
      const int dim =
          x_.shape ? x_.Axis(*dims[i].number()) : static_cast<int>(i);
      ResizedAxis& axis = axes_.emplace_back(ResizedAxis{dim, x_.Size(dim), 0});
      if (has_sizes) {
        axis.to = sizes[i];
        axis.scale = axis.to.IsSame(axis.from)
                         ? Real(1)
                         : Real(axis.to) / Real(axis.from);
      } else {
        axis.scale = scales.At(0, i);
        axis.to = Scaled(axis);
      }
      if (mapping_ != Mapping::kCropAndResize) continue;
      axis.crop_start = c_.input(1).To(DType::kFloat32).At(0, i);
      axis.crop_end = c_.input(1).To(DType::kFloat32).At(0, count + i);
    }
    if (has_sizes) KeepAspectRatio();
  }

  Int Scaled(const ResizedAxis& axis) const {
    if (const std::optional<int64_t> times = WholeScale(axis))
      return axis.from * *times;
    return (axis.scale * Real(axis.from)).ToInt();
  }

  static std::optional<int64_t> WholeScale(const ResizedAxis& axis) {
    const double scale = axis.FixedScale().value_or(0);
    if (!(scale >= 1 && scale <= 1024) || scale != std::floor(scale))
      return std::nullopt;
    return static_cast<int64_t>(scale);
  }

  void KeepAspectRatio() {
    const int policy = c_.Choice("keep_aspect_ratio_policy",
                                 {"stretch", "not_larger", "not_smaller"});
    if (policy == 0 || axes_.empty()) return;
    Term scale = axes_[0].scale;
    for (const ResizedAxis& axis : axes_)
      scale = scale.Call(policy == 1 ? "aten::minimum" : "aten::maximum",
                         {axis.scale});
    for (ResizedAxis& axis : axes_) {
      axis.scale = scale;
      axis.to = (scale * Real(axis.from) + 0.5).ToInt();
    }
  }

  bool IsUnchanged(const ResizedAxis& axis) const {
    if (axis.FixedScale() != 1) return false;
    if (mapping_ != Mapping::kCropAndResize) return true;
    return Operand(axis.crop_start, ElementType::kFloat)
                   .KnownNumber()
                   .value_or(1)
                   .real() == 0 &&
           Operand(axis.crop_end, ElementType::kFloat)
                   .KnownNumber()
                   .value_or(0)
                   .real() == 1;
  }

  // None unless one of PyTorch's operators does just this.
  Term ByOperator(const Ints& shape) const {
    const int count = rank_ - 2;
    if (count < 1 || count > 3 || c_.Flag("antialias")) return {};
    const bool is_centred = mapping_ == Mapping::kHalfPixel ||
                            mapping_ == Mapping::kPyTorchHalfPixel;
    Arguments scales(count, std::nullopt);
    for (const ResizedAxis& axis : axes_) {
      if (axis.dim < 2 || (mode_ == Mode::kNearest && !WholeScale(axis)) ||
          (mapping_ == Mapping::kPyTorchHalfPixel && axis.to.Is(1)))
        return {};
      if (axis.FixedScale()) {
        scales[axis.dim - 2] = *axis.FixedScale();
      } else if (!c_.has(3) || c_.String("keep_aspect_ratio_policy",
                                         "stretch") != "stretch") {
        return {};
      }
    }
    Arguments arguments = {Part(shape, 2)};
    if (mode_ == Mode::kNearest) {
      const bool repeats = is_centred
                               ? rounding_ == Rounding::kHalfDown ||
                                     rounding_ == Rounding::kHalfUp
                               : (mapping_ == Mapping::kAsymmetric ||
                                  mapping_ == Mapping::kHalfPixelForNearest) &&
                                     (rounding_ == Rounding::kFloor ||
                                      rounding_ == Rounding::kByScale);
      if (!repeats) return {};
      return x_.Call(absl::StrCat("aten::upsample_nearest", count, "d"),
                     arguments);
    }
    if (!IsFloating(x_.type) ||
        (!is_centred && mapping_ != Mapping::kAlignCorners))
      return {};
    arguments.emplace_back(!is_centred);
    arguments.insert(arguments.end(), scales.begin(), scales.end());
    constexpr const char* kLinear[] = {"aten::upsample_linear1d",
                                       "aten::upsample_bilinear2d",
                                       "aten::upsample_trilinear3d"};
    if (mode_ == Mode::kLinear) return x_.Call(kLinear[count - 1], arguments);
    if (count != 2 || c_.Real("cubic_coeff_a") != -0.75 ||
        c_.Flag("exclude_outside"))
      return {};
    return x_.Call("aten::upsample_bicubic2d", arguments);
  }

  // Where in the input each element of the output is.
  Term Coordinates(const ResizedAxis& axis) const {
    const Term i = c_.emitter.Range(0, axis.to, DType::kFloat32);
    const Term centred = (i + 0.5) / axis.scale - 0.5;
    const Int has_many = Less(1, axis.to);
    switch (mapping_) {
      case Mapping::kAsymmetric:
        return i / axis.scale;
      case Mapping::kHalfPixel:
        return centred;
      case Mapping::kPyTorchHalfPixel:
        return centred * has_many;
      case Mapping::kHalfPixelSymmetric: {
        const Term covered = Real(axis.to) / (axis.scale * axis.from);
        return centred + (Real(1) - covered) * (Real(axis.from) / 2);
      }
      case Mapping::kAlignCorners:
        return i * (axis.from - 1) / Real(Max(axis.to - 1, 1));
      case Mapping::kHalfPixelForNearest:
        return (i + 0.5) / axis.scale;
      case Mapping::kCropAndResize:
        break;
    }
    // A single element is in the middle of the region.
    const Term steps = i + Real(1 - has_many) / 2;
    return axis.crop_start * (axis.from - 1) +
           steps * (axis.crop_end - axis.crop_start) * (axis.from - 1) /
               Real(Max(axis.to - 1, 1));
  }

  Term Nearest(const ResizedAxis& axis, const Term& at) const {
    switch (rounding_) {
      case Rounding::kHalfDown:
        return (at - 0.5).Call("aten::ceil");
      case Rounding::kHalfUp:
        return (at + 0.5).Call("aten::floor");
      case Rounding::kFloor:
        return at.Call("aten::floor");
      case Rounding::kCeil:
        return at.Call("aten::ceil");
      case Rounding::kByScale:
        break;
    }
    return axis.scale.With("aten::lt", 1)
        .Where(at.Call("aten::ceil"), at.Call("aten::floor"));
  }

  static Term Taken(const Term& x, const ResizedAxis& axis,
                    const Term& positions) {
    return x.Call(
        "aten::index_select",
        {axis.dim, positions.To(DType::kInt64).Clamp(0, axis.from - 1)});
  }

  Term Weights(const Term& distance) const {
    if (mode_ == Mode::kLinear)
      return distance.Call("aten::rsub.Scalar", {1}).Clamp(0, std::nullopt);
    const double a = c_.Real("cubic_coeff_a");
    const Term d = distance.Clamp(std::nullopt, 2);
    return d.With("aten::le", 1)
        .Where((d * (a + 2) - (a + 3)) * d * d + 1,
               (((d - 5) * d + 8) * d - 4) * a);
  }

  // With antialiasing, the filter is as much wider as the output is smaller.
  Term Interpolated(const Term& x, const ResizedAxis& axis, const Term& at,
                    DType dtype) const {
    const int support = mode_ == Mode::kLinear ? 1 : 2;
    const bool widens = c_.Flag("antialias");
    const Term shrink = axis.scale.Clamp(std::nullopt, 1);
    const Int radius =
        widens ? (Real(support) / shrink).Call("aten::ceil").ToInt() : support;
    const Term taps =
        at.Call("aten::floor").Unsqueeze(0) +
        c_.emitter.Range(1 - radius, radius + 1, DType::kFloat32).Unsqueeze(1);
    const Term distance = (taps - at).Call("aten::abs");
    Term weights = Weights(widens ? distance * shrink : distance);
    if (c_.Flag("exclude_outside")) weights = weights * IsInside(axis, taps);
    if (widens || c_.Flag("exclude_outside"))
      weights = weights / weights.Sum(0);
    const Ints shape = {2 * radius, axis.to};
    return (Taken(x, axis, taps.Flatten()).Unflatten(axis.dim, shape) *
            weights.To(dtype).Reshape(
                Joined(shape, Ints(rank_ - 1 - axis.dim, 1))))
        .Sum(axis.dim);
  }

  static Term IsInside(const ResizedAxis& axis, const Term& at) {
    return at.With("aten::eq", at.Clamp(0, axis.from - 1));
  }

  Term ByGathering() const {
    const bool needs_reals = mode_ != Mode::kNearest && !IsFloating(x_.type);
    const DType dtype = needs_reals ? DType::kFloat32 : x_.dtype();
    Term y = x_.To(dtype);
    for (const ResizedAxis& axis : axes_) {
      const Term at = Coordinates(axis);
      y = mode_ == Mode::kNearest ? Taken(y, axis, Nearest(axis, at))
                                  : Interpolated(y, axis, at, dtype);
    }
    for (const ResizedAxis& axis : axes_) {
      if (mapping_ != Mapping::kCropAndResize) break;
      const Term outside =
          IsInside(axis, Coordinates(axis)).Call("aten::logical_not");
      y = y.Call("aten::masked_fill.Scalar",
                 {outside.Reshape(Joined({-1}, Ints(rank_ - 1 - axis.dim, 1))),
                  c_.Real("extrapolation_value")});
    }
    if (!needs_reals) return y;
    if (mode_ == Mode::kCubic || c_.Flag("antialias"))
      y = y.Call("aten::round")
              .Clamp(RangeOf(x_.type).first, RangeOf(x_.type).second);
    return y.To(x_.dtype());
  }

  NodeCall& c_;
  const Operand& x_;
  Mode mode_;
  Mapping mapping_;
  Rounding rounding_;
  int rank_ = 0;
  std::vector<ResizedAxis> axes_;
};

void Resize(NodeCall& c) { Resizer(c).Run(); }

constexpr Handler kHandlers[] = {{"Resize", Resize}, {"Upsample", Resize}};

}  // namespace

Handlers ResizeHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx
