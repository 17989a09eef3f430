#include "sizer/link_info.h"

#include <map>
#include <unordered_set>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"
#include "sizer/names/names.h"
#include "sizer/report.h"
#include "util/files.h"
#include "util/status_macros.h"

namespace whittle::sizer {
namespace {

constexpr int kFormatVersion = 1;

std::string_view BaseName(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string_view Stem(std::string_view path) {
  const std::string_view name = BaseName(path);
  return name.substr(0, name.find('.'));
}

template <typename Message>
absl::Status ReadVersioned(const std::string& path, Message& message) {
  WHITTLE_ASSIGN_OR_RETURN(const std::string json, util::ReadTextFile(path));
  if (!FromJson(json, message).ok() || message.format_version() < 1) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, " is damaged; delete it and build again"));
  }
  if (message.format_version() > kFormatVersion) {
    return absl::InvalidArgumentError(absl::StrCat(
        path, " has format version ", message.format_version(),
        " and this Whittle reads up to ", kFormatVersion, "; upgrade Whittle"));
  }
  return absl::OkStatus();
}

// The same in every configuration, in Bzlmod and WORKSPACE mode, and in every
// checkout: "bazel-out/k8-opt/bin/external/zlib~1.3/a.c" is
// "external/zlib/a.c".
std::string StablePath(std::string_view path) {
  static constexpr LazyRE2 kPrefix = {
      R"(^(?:/proc/self/cwd/)?(?:\./)*(?:bazel-out/[^/]+/bin/)?)"};
  static constexpr LazyRE2 kRepository = {
      R"(^external/(?:[^/]*[~+])?([A-Za-z][\w.-]*)(?:[~+][\d.]*)?/)"};
  std::string stable = Printable(std::string(path));
  RE2::Replace(&stable, *kPrefix, "");
  RE2::Replace(&stable, *kRepository, R"(external/\1/)");
  return UserRow(std::move(stable));
}

// Without the build's word, a source's package is taken to be its folder.
std::string GuessPackage(std::string_view source) {
  if (source.starts_with('/') || source.starts_with("../") ||
      source.find(":/") == 1) {
    return "[outside the workspace]";
  }
  const size_t slash = source.rfind('/');
  std::string_view folder = source.substr(0, slash == source.npos ? 0 : slash);
  if (!absl::ConsumePrefix(&folder, "external/"))
    return absl::StrCat("//", folder);
  const size_t end = std::min(folder.find('/'), folder.size());
  return absl::StrCat("@", folder.substr(0, end), "//",
                      folder.substr(std::min(end + 1, folder.size())));
}

// The source that an object was compiled from. `file` is its base name, or the
// object's own.
std::string SourceOf(const v1::SizerJob::Input& input, std::string_view file) {
  if (file.empty()) file = input.path();
  for (const auto part : {BaseName, Stem}) {
    for (const std::string& source : input.sources()) {
      if (part(source) == part(file)) return StablePath(source);
    }
  }
  return UserRow(std::string(BaseName(file)));
}

void AddOrigins(const v1::SizerJob::Input& input,
                const std::unordered_set<std::string_view>& linked,
                v1::LinkInfo& info) {
  // Linker scripts and bitcode are inputs too, and name no symbols here.
  const absl::StatusOr<BinaryFile> file = BinaryFile::Open(input.path());
  if (!file.ok()) return;
  const absl::StatusOr<Layout> layout = file->ReadLayout(/*sources=*/false);
  if (!layout.ok()) return;
  std::map<std::string_view, v1::LinkInfo::Origin*> by_file;
  for (const Layout::Symbol& symbol : layout->symbols) {
    if (!linked.contains(symbol.name)) continue;
    v1::LinkInfo::Origin*& origin = by_file[symbol.file];
    if (origin == nullptr) {
      origin = info.add_origins();
      origin->set_source(SourceOf(input, symbol.file));
      origin->set_package(input.package());
    }
    origin->add_symbols(Printable(std::string(symbol.name)));
  }
}

}  // namespace

ShippedFiles ShippedWith(const v1::SizerJob::Binary& binary) {
  ShippedFiles shipped = {.external_data =
                              ShippedFiles::ExternalData::kRequired};
  for (const std::string& path : binary.data())
    shipped.data.push_back({path, StablePath(path)});
  return shipped;
}

absl::StatusOr<v1::LinkInfo> DescribeLink(const v1::SizerJob::Describe& job) {
  v1::LinkInfo info;
  info.set_format_version(kFormatVersion);
  WHITTLE_ASSIGN_OR_RETURN(const auto binary,
                           BinaryFile::Open(job.binary().path()));
  info.set_binary_hash(binary.Hash());
  if (!job.binary().relocs().empty()) {
    WHITTLE_ASSIGN_OR_RETURN(const auto relocs,
                             BinaryFile::Open(job.binary().relocs()));
    info.set_relocs_hash(relocs.Hash());
  }
  for (const std::string& path : job.manifests()) {
    WHITTLE_RETURN_IF_ERROR(ReadVersioned(path, *info.add_manifests()));
  }
  ShippedFiles shipped = ShippedWith(job.binary());
  for (const std::string& path : job.models())
    shipped.models.push_back({path, StablePath(path)});
  v1::Report measured;
  WHITTLE_RETURN_IF_ERROR(AddModelFiles(job.binary().path(), shipped,
                                        /*exact_compression=*/false, measured));
  info.mutable_models()->Swap(measured.mutable_model_files());
  info.mutable_notes()->Swap(measured.mutable_notes());

  WHITTLE_ASSIGN_OR_RETURN(const Layout layout,
                           binary.ReadLayout(/*sources=*/false));
  std::unordered_set<std::string_view> linked;
  for (const Layout::Symbol& symbol : layout.symbols)
    linked.insert(symbol.name);
  for (const v1::SizerJob::Input& input : job.inputs())
    AddOrigins(input, linked, info);
  return info;
}

absl::StatusOr<Link> ReadLink(const BinaryFile& binary,
                              const SideFiles& files) {
  Link link;
  if (files.link_info.empty()) return link;
  WHITTLE_RETURN_IF_ERROR(ReadVersioned(files.link_info, link.info));
  if (link.info.binary_hash() != binary.Hash()) return Link{.stale = true};
  if (files.relocs.empty() || link.info.relocs_hash() == 0) return link;
  WHITTLE_ASSIGN_OR_RETURN(link.relocs, BinaryFile::Open(files.relocs));
  if (link.info.relocs_hash() != link.relocs->Hash())
    return Link{.stale = true};
  return link;
}

Origins::Origins(const v1::LinkInfo& info, const Layout& layout)
    : layout_(layout) {
  for (const v1::LinkInfo::Origin& origin : info.origins()) {
    package_of_source_.emplace(origin.source(), origin.package());
    for (const std::string& symbol : origin.symbols()) {
      by_symbol_.emplace(symbol, &origin);
    }
  }
}

Origins::Origin Origins::Find(const Layout::Symbol& symbol) const {
  if (symbol.source >= 0) {
    std::string source = StablePath(layout_.sources[symbol.source]);
    const auto known = package_of_source_.find(source);
    std::string package = known != package_of_source_.end()
                              ? std::string(known->second)
                              : GuessPackage(source);
    return {std::move(source), std::move(package)};
  }
  // Several files may have a static or an inline function of this name.
  const auto rank = [&](const v1::LinkInfo::Origin* origin) {
    return std::pair(BaseName(origin->source()) != symbol.file,
                     std::string_view(origin->source()));
  };
  const v1::LinkInfo::Origin* best = nullptr;
  if (!by_symbol_.empty()) {
    for (auto [at, end] = by_symbol_.equal_range(symbol.name); at != end;
         ++at) {
      if (best == nullptr || rank(at->second) < rank(best)) best = at->second;
    }
  }
  if (best != nullptr) return {best->source(), best->package()};
  return {.source = UserRow(std::string(symbol.file))};
}

}  // namespace whittle::sizer
