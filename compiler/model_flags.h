// The flags for the files that go with a model's own.

#ifndef WHITTLE_COMPILER_MODEL_FLAGS_H_
#define WHITTLE_COMPILER_MODEL_FLAGS_H_

#include <string>
#include <vector>

#include "CLI/CLI.hpp"

namespace whittle::compiler {

inline constexpr char kModelHelp[] =
    "A .ptl, .pt2, TorchScript or ONNX file, or a Caffe2 predict net";

inline void AddInitNetFlag(CLI::App& app, std::string& path) {
  app.add_option("--init_net", path, "The init net of a Caffe2 model");
}

inline void AddInitNetFlag(CLI::App& app, std::vector<std::string>& paths) {
  app.add_option("--init_net", paths,
                 "The init net of a Caffe2 model; give one for each, in order")
      ->allow_extra_args(false);
}

inline void AddExpectedOutputsFlag(CLI::App& app,
                                   std::vector<std::string>& paths) {
  app.add_option("--expected_outputs", paths,
                 "What the model must give for its inputs: .npy or .npz files "
                 "in order, or a folder of 0.npy, 1.npy, ...")
      ->delimiter(',')
      ->allow_extra_args(false);
}

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_MODEL_FLAGS_H_
