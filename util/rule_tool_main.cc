// Makes a program of one function of util/rule_tools.h.

#include "util/rule_tools.h"

int main(int argc, char** argv) {
  return whittle::rule_tools::WHITTLE_RULE_TOOL(argc, argv);
}
