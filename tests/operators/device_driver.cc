// The driver without the catalog, which does not build for other devices.

#include "tests/operators/exchange.h"

int main() {
  while (true) {
    whittle::CallCheck check;
    whittle::Exchange(check).Serve();
  }
}
