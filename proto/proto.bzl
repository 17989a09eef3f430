"""Compiles .proto files with the protoc that matches the linked protobuf library."""

load("//tools/build:cc.bzl", "host_library")

WELL_KNOWN_PROTOS = Label("@whittle_host//:well_known_protos")

# A protoc that Bazel has built does not know where timestamp.proto and its like are.
PROTOC = "set -- $(execpaths %s); $(execpath %s) -I$${1%%/google/protobuf/*}" % (WELL_KNOWN_PROTOS, Label("@whittle_host//:bin/protoc"))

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
    package = native.package_name()
    to_root = "/.." * len(package.split("/"))
    native.genrule(
        name = name + "_sources",
        srcs = [src, WELL_KNOWN_PROTOS] + imports,
        outs = [stem + ".pb.cc", stem + ".pb.h"],
        # In a user's workspace the repository's root is not the working folder.
        cmd = "{protoc} -I$$(dirname $(execpath {src})){to_root} --cpp_out=$(RULEDIR){to_root} {package}/{src}".format(
            protoc = PROTOC,
            src = src,
            package = package,
            to_root = to_root,
        ),
        tools = [Label("@whittle_host//:bin/protoc")],
    )
    host_library(
        name = name,
        srcs = [stem + ".pb.cc"],
        hdrs = [stem + ".pb.h"],
        copts = ["-w"],
        deps = deps + [Label("@whittle_host//:protobuf")],
        **kwargs
    )
