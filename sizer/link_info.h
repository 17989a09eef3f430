// BINARY.sizeinfo: what the build knows about a binary.

#ifndef WHITTLE_SIZER_LINK_INFO_H_
#define WHITTLE_SIZER_LINK_INFO_H_

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "absl/status/statusor.h"
#include "proto/manifest.pb.h"
#include "sizer/analyze.h"
#include "sizer/binary/binary.h"

namespace whittle::sizer {

// A job's data, under names that are the same in every configuration.
ShippedFiles ShippedWith(const v1::SizerJob::Binary& binary);

// Gathers the manifests, the models' sizes, and which input defined each
// symbol.
absl::StatusOr<v1::LinkInfo> DescribeLink(const v1::SizerJob::Describe& job);

// A binary's side files, as far as they are of this very build.
struct Link {
  v1::LinkInfo info;
  std::optional<BinaryFile> relocs;
  bool stale = false;  // Whether some were left out for being of another.
};

absl::StatusOr<Link> ReadLink(const BinaryFile& binary, const SideFiles& files);

// Finds each symbol's source file and Bazel package.
class Origins {
 public:
  struct Origin {
    std::string source;
    std::string package;
  };

  // Both must outlive it.
  Origins(const v1::LinkInfo& info, const Layout& layout);

  Origin Find(const Layout::Symbol& symbol) const;

 private:
  const Layout& layout_;
  std::unordered_multimap<std::string_view, const v1::LinkInfo::Origin*>
      by_symbol_;
  std::unordered_map<std::string_view, std::string_view> package_of_source_;
};

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_LINK_INFO_H_
