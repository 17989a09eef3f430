#include "server/serve_command.h"

int main(int argc, char** argv) {
  return whittle::server::ServeMain(argc, argv);
}
