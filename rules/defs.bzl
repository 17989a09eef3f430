"""Whittle's rules. Everything under private/ may change."""

load("//rules/private:aot_model.bzl", _aot_model = "aot_model")
load("//rules/private:custom_ops.bzl", _custom_op_library = "custom_op_library")
load("//rules/private:lite_model.bzl", _lite_model = "lite_model")
load("//rules/private:optimized_model.bzl", _optimized_model = "optimized_model")
load("//rules/private:pruned_runtime.bzl", _pruned_runtime = "pruned_runtime")
load("//rules/private:selected_ops.bzl", _selected_ops = "selected_ops")
load("//rules/private:size.bzl", _size_report = "size_report", _size_test = "size_test")

aot_model = _aot_model
custom_op_library = _custom_op_library
lite_model = _lite_model
optimized_model = _optimized_model
pruned_runtime = _pruned_runtime
selected_ops = _selected_ops
size_report = _size_report
size_test = _size_test
