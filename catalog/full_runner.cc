// The runner on the full runtime: what a pruned one's size is compared with.

#include "catalog/full_runtime.h"
#include "runtime/runner/runner.h"

int main(int argc, char** argv) {
  return whittle::runner::Main(whittle::runtimes::Full(), argc, argv);
}
