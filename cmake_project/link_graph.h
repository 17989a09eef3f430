// Which of the runtime's sources a link needs, so that an export has no others.

#ifndef WHITTLE_CMAKE_PROJECT_LINK_GRAPH_H_
#define WHITTLE_CMAKE_PROJECT_LINK_GRAPH_H_

#include <set>
#include <string>
#include <vector>

namespace whittle::cmake_project {

struct LinkRoots {
  std::vector<std::string> symbols;  // Qualified, without parameters.
  std::vector<std::string> sources;
  // Sources whose text another includes: only what they use is needed.
  std::vector<std::string> included_sources;
};

std::set<std::string> SourcesToLink(const LinkRoots& roots);

}  // namespace whittle::cmake_project

#endif  // WHITTLE_CMAKE_PROJECT_LINK_GRAPH_H_
