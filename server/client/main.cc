#include "server/client/report_command.h"

int main(int argc, char** argv) {
  return whittle::server::ReportMain(argc, argv);
}
