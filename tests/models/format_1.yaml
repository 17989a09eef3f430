# A selection as format 1 stores it. Every later release must read this file; do not change it.
include_all_non_op_selectives: false
build_features: []
operators:
  aten::add.Tensor:
    is_used_for_training: false
    is_root_operator: true
    include_all_overloads: false
    debug_info:
      - linked
      - kernel add Float Long
      - kernel copy Float Long
      - model net.ptl
  aten::len.t:
    is_used_for_training: false
    is_root_operator: true
    include_all_overloads: false
    debug_info:
      - name only
      - model net.ptl
  aten::mul.Scalar:
    is_used_for_training: false
    is_root_operator: true
    include_all_overloads: false
    debug_info:
      - linked
      - kernel mul Float
      - model net.ptl
  prepacked::linear_clamp_run:
    is_used_for_training: false
    is_root_operator: true
    include_all_overloads: false
    debug_info:
      - linked
      - kernel a_kernel_that_is_gone Float
      - model net.ptl
kernel_metadata:
  a_kernel_that_is_gone:
    - Float
  add:
    - Float
    - Long
  copy:
    - Float
    - Long
  mul:
    - Float
custom_classes:
  - LinearOpContext
debug_info:
  - whittle format 1
  - __torch__.torch.classes.xnnpack.LinearOpContext linked
  - __torch__.torch.classes.xnnpack.LinearOpContext model net.ptl
