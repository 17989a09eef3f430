matrix:
  platform: [debian12, ubuntu2404, macos_arm64]
  bazel: [7.x, 8.x, 9.x]
tasks:
  build_a_pruned_runtime:
    name: Build the tracer from source, and a runtime with it
    platform: ${{ platform }}
    bazel: ${{ bazel }}
    build_flags:
      - --host_cxxopt=-std=c++20
      - --host_macos_minimum_os=13.3
    build_targets:
      - "@whittle//app:pruned_runtime_runner"
