include_all_non_op_selectives: false
build_features: []
operators:
  aten::adaptive_avg_pool2d:
    is_used_for_training: false
    is_root_operator: true
    include_all_overloads: false
    debug_info:
      - linked
      - kernel average_pool Float
      - kernel average_pool_pixels Float
      - kernel copy Float
      - model float16.ptl
      - model int8.ptl
      - model optimized.ptl
  aten::flatten.using_ints:
    is_used_for_training: false
    is_root_operator: true
    include_all_overloads: false
    debug_info:
      - linked
      - kernel copy Float
      - model float16.ptl
      - model int8.ptl
      - model optimized.ptl
  aten::mul.Tensor:
    is_used_for_training: false
    is_root_operator: true
    include_all_overloads: false
    debug_info:
      - linked
      - kernel copy Float
      - kernel from_int64 Float
      - kernel mul Float
      - kernel widen Char
      - model int8.ptl
  aten::ne.int:
    is_used_for_training: false
    is_root_operator: true
    include_all_overloads: false
    debug_info:
      - linked
      - model float16.ptl
      - model int8.ptl
      - model optimized.ptl
  aten::to.dtype:
    is_used_for_training: false
    is_root_operator: true
    include_all_overloads: false
    debug_info:
      - linked
      - kernel copy Float
      - kernel from_float64 Float
      - kernel widen Half
      - model float16.ptl
  whittle::packed_conv:
    is_used_for_training: false
    is_root_operator: true
    include_all_overloads: false
    debug_info:
      - linked
      - kernel copy Float
      - kernel packed_convolution Float
      - model float16.ptl
      - model int8.ptl
      - model optimized.ptl
  whittle::packed_linear:
    is_used_for_training: false
    is_root_operator: true
    include_all_overloads: false
    debug_info:
      - linked
      - kernel copy Float
      - kernel packed_convolution Float
      - model float16.ptl
      - model int8.ptl
      - model optimized.ptl
  whittle::replayable:
    is_used_for_training: false
    is_root_operator: true
    include_all_overloads: false
    debug_info:
      - linked
      - model float16.ptl
      - model int8.ptl
      - model optimized.ptl
kernel_metadata:
  average_pool:
    - Float
  average_pool_pixels:
    - Float
  copy:
    - Float
  from_float64:
    - Float
  from_int64:
    - Float
  mul:
    - Float
  packed_convolution:
    - Float
  widen:
    - Char
    - Half
custom_classes: []
debug_info:
  - whittle format 1
