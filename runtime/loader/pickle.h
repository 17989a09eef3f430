#ifndef WHITTLE_RUNTIME_LOADER_PICKLE_H_
#define WHITTLE_RUNTIME_LOADER_PICKLE_H_

#include "runtime/core/program.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/zip.h"

namespace whittle::loader {

// Where a pickle's tensors come from, and where its objects go.
struct PickleSource {
  const ZipArchive* archive;
  core::Storage* file;        // Tensors borrow its bytes.
  const char* tensor_folder;  // Such as "data/".
  // Gets each object, still empty, with its saved state; inner ones first.
  core::Vector<core::PendingState>* objects;
  const core::QuantizationHooks* quantization;  // May be null.
};

// Reads the subset of Python's pickle format that TorchScript writes. It only
// builds data: nothing is ever called by name. Gives None after failing
// `context`.
core::Value Unpickle(Bytes pickle, const PickleSource& source,
                     core::RunContext& context);

// For the host tools, reads what torch.save writes in Python. A call that does
// not rebuild a plain tensor gives an object: its type is the callee's name,
// its attributes are the arguments, and its items are what was then put into
// it.
core::Value UnpicklePython(Bytes pickle, const PickleSource& source,
                           core::RunContext& context);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_PICKLE_H_
