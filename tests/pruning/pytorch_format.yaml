# Laid out like the output of PyTorch's tracer, with its inner operators and kernel tags.
include_all_non_op_selectives: false
build_features: []
operators:
  aten::__getitem__.t: &root
    is_used_for_training: false
    is_root_operator: true
    include_all_overloads: false
  aten::_set_item.str: *root
  aten::add.Tensor: *root
  aten::len.t: *root
  aten::mul.Scalar: *root
  aten::sub.Tensor: *root
  aten::new_empty_strided:
    is_used_for_training: false
    is_root_operator: false
    include_all_overloads: false
kernel_metadata:
  add_stub:
  - Float
  fill_out:
  - Double
custom_classes: []
