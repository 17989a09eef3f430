"""Compiles .proto files with the protoc that matches the linked protobuf library."""

load("//tools/build:cc.bzl", "host_library")

def cc_proto(name, src, imports = [], deps = [], **kwargs):
    """A C++ library of the messages in one file of this package.

    Args:
      name: The target's name.
      src: The .proto file.
      imports: The .proto files that it imports.
      deps: Their libraries.
      **kwargs: As for cc_library.
    """
    stem = src.removesuffix(".proto")
    protoc = Label("@whittle_host//:bin/protoc")
    package = native.package_name()
    to_root = "/.." * len(package.split("/"))
    native.genrule(
        name = name + "_sources",
        srcs = [src] + imports,
        outs = [stem + ".pb.cc", stem + ".pb.h"],
        # In a user's workspace the repository's root is not the working folder.
        cmd = "$(execpath {protoc}) -I$$(dirname $(execpath {src})){to_root} --cpp_out=$(RULEDIR){to_root} {package}/{src}".format(
            protoc = protoc,
            src = src,
            package = package,
            to_root = to_root,
        ),
        tools = [protoc],
    )
    host_library(
        name = name,
        srcs = [stem + ".pb.cc"],
        hdrs = [stem + ".pb.h"],
        copts = ["-w"],
        deps = deps + [Label("@whittle_host//:protobuf")],
        **kwargs
    )
