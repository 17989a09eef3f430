#include "runtime/loader/pickle.h"

#include "runtime/loader/pickled_calls.h"
#include "runtime/loader/unpickler.h"

namespace whittle::loader {
namespace {

struct DeviceCalls {
  using Source = PickleSource;
  static constexpr auto& LoadStorage = loader::LoadStorage;
  static constexpr auto& Reduce = loader::Reduce;
};

}  // namespace

core::Value Unpickle(Bytes pickle, const PickleSource& source,
                     core::RunContext& context) {
  return Unpickler<DeviceCalls>(pickle, source, context).Run();
}

core::Value UnpicklePython(Bytes pickle, const PickleSource& source,
                           core::RunContext& context) {
  return Unpickler<DeviceCalls, true>(pickle, source, context).Run();
}

}  // namespace whittle::loader
