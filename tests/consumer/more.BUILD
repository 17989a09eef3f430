load("@rules_cc//cc:cc_binary.bzl", "cc_binary")
load("@rules_cc//cc:cc_test.bzl", "cc_test")
load("@whittle//rules:defs.bzl", "size_test")

size_test(
    name = "budget",
    binary = ":reader",
    max_stripped = "128KiB",
)

# Has the flags of a program without Whittle.
cc_binary(
    name = "plain",
    srcs = ["plain.cc"],
)

# Bazel's defaults for a test: C++14, and dynamic linking.
cc_test(
    name = "reader_test",
    size = "small",
    srcs = ["reader.cc"],
    data = ["digits.ptl"],
    deps = [":rt"],
)
