#include "compiler/import/torchscript/prelude.h"

#include <cstdint>
#include <string>

#include "absl/strings/str_replace.h"
#include "compiler/import/torchscript/lexer.h"
#include "compiler/import/torchscript/parser.h"

namespace whittle::compiler::torchscript {
namespace {

// prim::shape is prim_shape here. A parameter without a type takes any.
constexpr std::string_view kSource = R"python(
# There is one device, one thread and no gradient.
def aten_cuda(self: Tensor, device=None, dtype=None, non_blocking=False):
  return self
def aten_pin_memory(self: Tensor, device=None):
  return self
def prim_device(a: Tensor):
  return torch.device("cpu")
def prim_is_cuda(a: Tensor):
  return False
def prim_is_ipu(a: Tensor):
  return False
def prim_is_mtia(a: Tensor):
  return False
def prim_is_maia(a: Tensor):
  return False
def prim_is_ort(a: Tensor):
  return False
def aten_cudnn_is_acceptable(self: Tensor):
  return False
def aten__use_cudnn_rnn_flatten_weight():
  return False
def aten_is_vulkan_available():
  return False
def aten_get_autocast_dtype(device_type: str):
  return 15 if device_type == "cpu" else 5
def aten__nnpack_available():
  return False
def aten_is_pinned(self: Tensor, device=None):
  return False
def aten_is_distributed(self: Tensor):
  return False
def aten_is_inference(self: Tensor):
  return False
def aten_retains_grad(self: Tensor):
  return False
def aten_output_nr(self: Tensor):
  return 0
def prim_name(a: Tensor) -> Optional[str]:
  return None
def aten_data(self: Tensor):
  return ops.prim.data(self)
def aten_lift(self: Tensor):
  return self
def aten_to_dense(self: Tensor, dtype=None, masked_grad=None):
  return self
def aten__no_grad_fill_(tensor: Tensor, val: float):
  return tensor.fill_(val)
def aten__no_grad_zero_(tensor: Tensor):
  return tensor.zero_()
def aten__no_grad_uniform_(tensor: Tensor, a: float, b: float, generator=None):
  return tensor.uniform_(a, b)
def aten__no_grad_normal_(tensor: Tensor, mean: float, std: float, generator=None):
  return tensor.normal_(mean, std)
def prim_grad(a: Tensor) -> Optional[Tensor]:
  return None
def aten_retain_grad(self: Tensor):
  pass
def aten_wait(self):
  return self
def prim_awaitable_wait(self):
  return self
def prim_awaitable_nowait(self):
  return self

# What freezing makes of autocast, and of convolutions on a GPU.
def aten__autocast_to_reduced_precision(self: Tensor, cuda_enabled: bool, cpu_enabled: bool,
    cuda_dtype: int, cpu_dtype: int):
  return self.to(cpu_dtype) if cpu_enabled and self.dtype == 6 else self
def aten__autocast_to_full_precision(self: Tensor, cuda_enabled: bool, cpu_enabled: bool):
  return self.to(6) if cpu_enabled and (self.dtype == 5 or self.dtype == 15) else self
def aten_cudnn_convolution_relu(self: Tensor, weight: Tensor, bias, stride, padding, dilation, groups: int):
  return torch.conv2d(self, weight, bias, stride, padding, dilation, groups).relu()
def aten_cudnn_convolution_add_relu(self: Tensor, weight: Tensor, z: Tensor, alpha: Optional[number],
    bias, stride, padding, dilation, groups: int):
  scaled = z if alpha is None else z * unchecked_cast(number, alpha)
  return (torch.conv2d(self, weight, bias, stride, padding, dilation, groups) + scaled).relu()

# Quantization.
def aten_quantized_max_pool2d(self: Tensor, kernel_size, stride=annotate(List[int], []), padding=[0, 0],
    dilation=[1, 1], ceil_mode: bool=False):
  return torch.max_pool2d(self, kernel_size, stride, padding, dilation, ceil_mode)
def quantized_max_pool2d(qx: Tensor, kernel_size, stride, padding, dilation, ceil_mode: bool):
  return torch.max_pool2d(qx, kernel_size, stride, padding, dilation, ceil_mode)
def aten_fused_moving_avg_obs_fake_quant(self: Tensor, observer_on: Tensor, fake_quant_on: Tensor,
    running_min: Tensor, running_max: Tensor, scale: Tensor, zero_point: Tensor, averaging_const: float,
    quant_min: int, quant_max: int, ch_axis: int, per_row_fake_quant: bool=False, symmetric_quant: bool=False):
  assert not observer_on, "an observer is on; apply disable_observer to the model before saving"
  if not fake_quant_on:
    return self.clone()
  if per_row_fake_quant:
    return torch.fake_quantize_per_channel_affine(self, scale, zero_point, ch_axis, quant_min, quant_max)
  return torch.fake_quantize_per_tensor_affine(self, scale, zero_point, quant_min, quant_max)

# Random numbers are not PyTorch's with any seed.
def aten_manual_seed(seed: int):
  pass

# A device has nowhere to show warnings or profiles.
def aten_warn(message, stacklevel=2):
  pass
def profiler__record_function_enter(name: str, args=None):
  return 0
def profiler__record_function_enter_new(name: str, args=None):
  return 0
def profiler__record_function_exit(record):
  pass

# What old versions of PyTorch printed.
def prim_shape(a: Tensor):
  return torch.size(a)
def prim_ndim(a: Tensor):
  return torch.dim(a)
def prim_Int(a):
  return int(a)
def prim_Float(a):
  return float(a)
def prim_Bool(a):
  return bool(a)
def prim_Undefined():
  return None
def prim_AutogradZero():
  return None
def aten_list_with_default(out_size: List[int], defaults: List[int]):
  return out_size
def aten__assert_int_or_pair(vals: List[int], name: str, message: str):
  pass
def aten__list_to_tensor(self: List[int]):
  return torch.tensor(self, dtype=3)
def aten__tensor_to_list(self: Tensor):
  return annotate(List[int], self.tolist())
def aten__pack_sequence(output: Tensor, batch_sizes: Tensor, sorted_indices: Optional[Tensor],
    unsorted_indices: Optional[Tensor]):
  return output, batch_sizes, sorted_indices, unsorted_indices
def aten__single(x: List[int]):
  return x
def aten__pair(x: List[int]):
  return x
def aten__triple(x: List[int]):
  return x
def aten__quadruple(x: List[int]):
  return x
def aten_floordiv(self: Tensor, other):
  return torch.floor_divide(self, other)

def whittle_sizes(input: Tensor, size, scale_factor) -> List[int]:
  sizes = annotate(List[int], [])
  for i in range(torch.dim(input) - 2):
    if size is not None:
      sizes.append(size if isinstance(size, int) else size[i])
    else:
      scale = scale_factor if isinstance(scale_factor, float) else scale_factor[i]
      sizes.append(int(torch.size(input, i + 2) * scale))
  return sizes
def aten___interpolate(input: Tensor, size=None, scale_factor=None, mode: str="nearest",
    align_corners: Optional[bool]=None, recompute_scale_factor=None) -> Tensor:
  sizes = ops.whittle.sizes(input, size, scale_factor)
  aligned = False if align_corners is None else unchecked_cast(bool, align_corners)
  if mode == "linear":
    return torch.upsample_linear1d(input, sizes, aligned)
  if mode == "bilinear":
    return torch.upsample_bilinear2d(input, sizes, aligned)
  if mode == "bicubic":
    return torch.upsample_bicubic2d(input, sizes, aligned)
  if mode == "trilinear":
    return torch.upsample_trilinear3d(input, sizes, aligned)
  if mode == "area":
    if torch.dim(input) == 3:
      return torch.adaptive_avg_pool1d(input, sizes)
    if torch.dim(input) == 4:
      return torch.adaptive_avg_pool2d(input, sizes)
    return torch.adaptive_avg_pool3d(input, sizes)
  assert mode == "nearest", "there is no such mode of interpolation"
  if torch.dim(input) == 3:
    return torch.upsample_nearest1d(input, sizes)
  if torch.dim(input) == 4:
    return torch.upsample_nearest2d(input, sizes)
  return torch.upsample_nearest3d(input, sizes)
def aten___upsample(input: Tensor, size=None, scale_factor=None, mode: str="nearest",
    align_corners: Optional[bool]=None):
  return torch.__interpolate(input, size, scale_factor, mode, align_corners)
def aten___upsample_nearest(input: Tensor, size=None, scale_factor=None):
  return torch.__interpolate(input, size, scale_factor, "nearest")
def aten___upsample_bilinear(input: Tensor, size=None, scale_factor=None):
  return torch.__interpolate(input, size, scale_factor, "bilinear", True)

# A number on the left of a tensor.
def aten_add(a: number, b: Tensor):
  return b + a
def aten_sub(a: number, b: Tensor):
  return -b + a
def aten_mul(a: number, b: Tensor):
  return b * a
def aten_div(a: number, b: Tensor):
  return torch.reciprocal(b) * a

# A complex number is a tensor in all but its type.
def aten_Complex(real, imaginary):
  return complex(float(real), float(imaginary))
def aten_polar(a: number, b: number):
  return complex(a * torch.cos(b), a * torch.sin(b))
def prim_abs(a: complex):
  return float(torch.abs(unchecked_cast(Tensor, a)))
def aten_angle(a: complex):
  return float(torch.angle(unchecked_cast(Tensor, a)))
def aten_eq(a: complex, b: complex):
  return abs(a - b) == 0
def aten_ne(a: complex, b: complex):
  return not a == b
def aten_exp(a: complex):
  return unchecked_cast(complex, torch.exp(unchecked_cast(Tensor, a)))
def aten_sqrt(a: complex):
  return torch.polar(torch.sqrt(abs(a)), torch.angle(a) / 2)
def aten_log(a: complex):
  return complex(torch.log(abs(a)), torch.angle(a))

def aten_hash(value: int):
  return value

# Lists of tensors and of objects.
def aten_eq(a: List[Tensor], b: List[Tensor]):
  if len(a) != len(b):
    return False
  for i in range(len(a)):
    if not bool(a[i] == b[i]):
      return False
  return True
def aten_ne(a: List[Tensor], b: List[Tensor]):
  return not a == b
def aten_count(self: List[Tensor], el: Tensor):
  count = 0
  for item in self:
    if bool(item == el):
      count = count + 1
  return count
def aten_index(self: List[Tensor], el: Tensor) -> int:
  for i in range(len(self)):
    if bool(self[i] == el):
      return i
  raise ValueError("the tensor is not in the list")
def aten_remove(self: List[Tensor], el: Tensor):
  self.pop(self.index(el))
def whittle_sorted_objects(items, reverse: bool=False):
  ordered = items[:0]
  for item in items:
    low = 0
    high = len(ordered)
    while low < high:
      middle = (low + high) // 2
      if ordered[middle].__lt__(item) if reverse else item.__lt__(ordered[middle]):
        high = middle
      else:
        low = middle + 1
    ordered.insert(low, item)
  return ordered
def whittle_sort_objects(items, reverse: bool=False):
  ordered = ops.whittle.sorted_objects(items, reverse)
  items.clear()
  items.extend(ordered)

# Strings. As in PyTorch, these know only ASCII.
def aten_zfill(self: str, width: int):
  return self.rjust(width, "0")
# Unlike Python, TorchScript splits at both of CR LF, and gives each end as an item.
def aten_splitlines(self: str, keepends: bool=False):
  lines = annotate(List[str], [])
  start = 0
  for i in range(len(self)):
    if self[i] in ["\n", "\r", "\v", "\f", "\x1c", "\x1d", "\x1e"]:
      lines.append(self[start:i])
      if keepends:
        lines.append(self[i])
      start = i + 1
  if start < len(self):
    lines.append(self[start:])
  return lines
def aten_expandtabs(self: str, tabsize: int=8):
  text = ""
  for i in range(len(self)):
    if self[i] != "\t":
      text = text + self[i]
    else:
      text = text.ljust(len(text) + tabsize - len(text) % tabsize)
  return text
def aten_istitle(self: str):
  return self.title() == self and self.lower() != self
def aten_isprintable(self: str):
  for i in range(len(self)):
    if ord(self[i]) < 32 or ord(self[i]) > 126:
      return False
  return True
def aten_isidentifier(self: str):
  return self.isalnum() and not self[0].isdigit()  # TorchScript takes no underscore.
)python";

ByName<std::vector<Function>> ParsePrelude() {
  constexpr std::string_view kFile = "the builtins";
  int64_t tokens_left = kMaxTokens;
  static const auto& statements =
      *new std::vector(ParseSource(kSource, kFile, tokens_left));
  ByName<std::vector<Function>> functions;
  for (const Statement& statement : statements)
    functions[statement.name].push_back({&statement, kFile});
  return functions;
}

}  // namespace

std::vector<Function> PreludeFunctions(std::string_view name) {
  static const auto& functions = *new auto(ParsePrelude());
  const auto found = functions.find(absl::StrReplaceAll(name, {{"::", "_"}}));
  return found == functions.end() ? std::vector<Function>() : found->second;
}

}  // namespace whittle::compiler::torchscript
