// Linked into each plugin in place of run.cc. It never reaches a device.

#include "runtime/custom/definition.h"

namespace whittle::custom {
namespace {

const Registration* registrations = nullptr;
decltype(&Run) run_in_tool = nullptr;

}  // namespace

bool Register(Registration& registration) {
  registration.next = registrations;
  registrations = &registration;
  return true;
}

void Run(core::OperatorCall& call, const Definition& definition, int results) {
  run_in_tool(call, definition, results);
}

extern "C" [[gnu::visibility("default")]] const Registration*
whittle_custom_ops_1(decltype(&Run) run) {
  run_in_tool = run;
  return registrations;
}

}  // namespace whittle::custom
