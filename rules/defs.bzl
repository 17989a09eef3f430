"""Whittle's rules. Everything under private/ may change."""

load("//rules/private:size.bzl", _size_report = "size_report", _size_test = "size_test")

size_report = _size_report
size_test = _size_test
