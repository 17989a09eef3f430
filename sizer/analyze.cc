#include "sizer/analyze.h"

#include <algorithm>
#include <filesystem>
#include <future>
#include <map>
#include <set>
#include <system_error>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "re2/re2.h"
#include "sizer/binary/binary.h"
#include "sizer/link_info.h"
#include "sizer/names/names.h"
#include "sizer/package_report.h"
#include "sizer/partition.h"
#include "sizer/program_graph.h"
#include "sizer/report.h"
#include "util/status_macros.h"

namespace whittle::sizer {
namespace {

// whittle::runtimes::Full().
constexpr std::string_view kFullRuntimeSymbol = "_ZN7whittle8runtimes4FullEv";

constexpr std::string_view kRebuildSideFiles =
    "build a size_report of the binary, such as a pruned runtime's NAME_size";

// Names and versions alone: "GCC: (Debian 12.2.0-14) 12.2.0" is "GCC 12.2.0",
// so that a distribution's rebuild of its compiler does not void every
// baseline.
std::string CompilerNames(const std::vector<std::string>& compilers) {
  static constexpr LazyRE2 kDetail = {R"( ?\([^()]*\)|:|^Linker: | version)"};
  std::set<std::string> names;
  for (std::string name : compilers) {
    RE2::GlobalReplace(&name, *kDetail, "");
    names.insert(Printable(std::move(name)));
  }
  return absl::StrJoin(names, ", ");
}

// Sections of one name, as in an archive, are listed once.
void AddSections(const Layout& layout, v1::Report& report) {
  std::map<std::string_view, v1::Section*> by_name;
  for (const Layout::Section& section : layout.sections) {
    const auto file_bytes = static_cast<int64_t>(section.file_bytes);
    const auto memory_bytes = static_cast<int64_t>(section.memory_bytes);
    if (file_bytes == 0 && memory_bytes == 0) continue;
    v1::Section*& sum = by_name[section.name];
    if (sum == nullptr) {
      sum = report.add_sections();
      sum->set_name(section.name);
      sum->set_strippable(section.strippable);
    }
    sum->set_file_bytes(sum->file_bytes() + file_bytes);
    sum->set_memory_bytes(sum->memory_bytes() + memory_bytes);
    report.set_memory_bytes(report.memory_bytes() + memory_bytes);
    report.set_loaded_bytes(report.loaded_bytes() +
                            std::min(file_bytes, memory_bytes));
    if (layout.is_firmware) {
      const bool in_ram = section.writable || file_bytes == 0;
      report.set_ram_bytes(report.ram_bytes() + (in_ram ? memory_bytes : 0));
    }
  }
}

void DescribeSymbol(const Part& part, const Origins& origins,
                    v1::Symbol& symbol) {
  symbol.set_name(UserRow(Demangle(part.symbols[0].name)));
  Origins::Origin origin = origins.Find(part.symbols[0]);
  if (!origin.source.empty()) symbol.set_source(std::move(origin.source));
  if (!origin.package.empty()) symbol.set_package(std::move(origin.package));
  for (const Layout::Symbol& other : part.symbols.subspan(1)) {
    // A constructor's variants demangle alike.
    std::string alias = UserRow(Demangle(other.name));
    if (alias != symbol.name()) symbol.add_aliases(std::move(alias));
  }
}

void AddSymbols(const Layout& layout, const std::vector<Part>& parts,
                const Origins& origins, v1::Report& report) {
  report.mutable_symbols()->Reserve(static_cast<int>(parts.size()));
  std::map<std::pair<std::string_view, bool>, v1::Symbol*> unnamed;
  for (const Part& part : parts) {
    const std::string& section = layout.sections[part.section].name;
    v1::Symbol* symbol = nullptr;
    if (!part.symbols.empty()) {
      symbol = report.add_symbols();
      DescribeSymbol(part, origins, *symbol);
    } else if (auto& sum = unnamed[{section, part.padding}]; sum != nullptr) {
      symbol = sum;
    } else {
      symbol = sum = report.add_symbols();
      symbol->set_name(part.padding        ? std::string(kPadding)
                       : IsOwnRow(section) ? section
                                           : "[section " + section + "]");
    }
    symbol->set_section(section);
    symbol->set_file_bytes(symbol->file_bytes() +
                           static_cast<int64_t>(part.file_bytes));
    symbol->set_memory_bytes(symbol->memory_bytes() +
                             static_cast<int64_t>(part.memory_bytes));
  }
}

void AddStrippedSize(const StrippedSize& stripped, v1::Report& report) {
  const bool estimated = !stripped.why_estimated.empty();
  report.set_stripped_bytes(stripped.bytes);
  report.set_stripped_is_estimate(estimated);
  report.set_compressed_bytes(stripped.compressed_bytes);
  report.set_compressed_is_estimate(estimated || stripped.sampled);
  if (estimated) {
    report.add_notes(absl::StrCat(
        "the stripped and compressed sizes are estimates, because ",
        stripped.why_estimated));
  }
  if (stripped.sampled)
    report.add_notes("the compressed size is estimated from samples");
}

absl::Status AddRuntimeCosts(const Link& link, v1::Report& report) {
  if (link.stale) {
    report.add_notes(absl::StrCat(
        "the files beside the binary are of an earlier build, so operators and "
        "packages are unknown; ",
        kRebuildSideFiles));
  }
  *report.mutable_model_files() = link.info.models();
  report.mutable_notes()->MergeFrom(link.info.notes());
  // A compiled model has no manifest, but its CPU features have costs.
  const bool has_runtime = !link.info.manifests().empty();
  if (!has_runtime &&
      (!link.relocs ||
       std::ranges::all_of(report.symbols(), [](const v1::Symbol& symbol) {
         return CpuFeatureOf(symbol.name()).empty();
       })))
    return absl::OkStatus();
  if (!link.relocs) {
    report.add_notes("operators' costs need an ELF link with --emit-relocs");
    return absl::OkStatus();
  }
  WHITTLE_ASSIGN_OR_RETURN(const auto graph,
                           ProgramGraph::Read(*link.relocs, link.info));
  graph.AddCosts(report);
  if (has_runtime && report.operators().empty()) {
    report.add_notes(
        "the pruned runtime's table is not in this binary: it is unused, or in "
        "a "
        "shared library");
  }
  return absl::OkStatus();
}

// A debug file that was asked for must match. One that was only found is set
// aside, with a note, if it does not.
absl::StatusOr<Layout> ReadLayout(const BinaryFile& file,
                                  const AnalyzeOptions& options) {
  if (!options.debug_file.empty())
    return file.ReadLayoutWith(options.debug_file, options.sources);
  WHITTLE_ASSIGN_OR_RETURN(Layout layout, file.ReadLayout(options.sources));
  const bool has_own = std::ranges::any_of(layout.sections, [](auto& section) {
    return section.name.ends_with("debug_info");
  });
  if (has_own || layout.outline || !options.side_files.find_debug_file)
    return layout;
  for (const std::string& path : file.FindDebugFiles()) {
    absl::StatusOr<Layout> fuller = file.ReadLayoutWith(path, options.sources);
    if (fuller.ok()) {
      fuller->notes.push_back(Printable("the symbols are those of " + path));
      return fuller;
    }
    layout.notes.push_back(Printable(std::string(fuller.status().message())));
  }
  return layout;
}

}  // namespace

SideFiles FindSideFiles(const std::string& binary) {
  const auto if_exists = [&](const char* suffix) {
    std::error_code ignored;
    return std::filesystem::exists(binary + suffix, ignored) ? binary + suffix
                                                             : "";
  };
  return {if_exists(".sizeinfo"), if_exists(".relocs"), true};
}

namespace {

absl::StatusOr<v1::Report> AnalyzeBinary(const BinaryFile& file,
                                         const std::string& path,
                                         const std::string& name,
                                         const AnalyzeOptions& options) {
  const auto announce = [&](std::string_view step) {
    if (options.progress) options.progress(step);
  };
  announce("reading symbols");
  WHITTLE_ASSIGN_OR_RETURN(Layout layout, ReadLayout(file, options));
  auto parts = Partition(file.contents(), layout);
  if (!parts.ok()) {
    WHITTLE_ASSIGN_OR_RETURN(layout, file.ReadOutline(parts.status()));
    parts = Partition(file.contents(), layout);
  }
  if (!parts.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, " is damaged (", parts.status().message(),
                     "); build or copy it again"));
  }
  // Stripping takes about as long as all the rest.
  auto stripping = std::async(std::launch::async, [&] {
    return file.Strip(layout, options.exact_compression);
  });

  v1::Report report;
  report.set_name(Printable(name));
  report.set_kind(layout.kind);
  report.set_platform(layout.platform);
  report.set_compiler(CompilerNames(layout.compilers));
  report.set_unstripped_bytes(static_cast<int64_t>(file.contents().size()));
  report.mutable_notes()->Assign(layout.notes.begin(), layout.notes.end());
  report.set_full_runtime(std::ranges::any_of(layout.symbols, [](auto& symbol) {
    return symbol.name == kFullRuntimeSymbol;
  }));
  AddSections(layout, report);
  announce("demangling");
  WHITTLE_ASSIGN_OR_RETURN(const Link link, ReadLink(file, options.side_files));
  AddSymbols(layout, *parts, Origins(link.info, layout), report);
  WHITTLE_RETURN_IF_ERROR(AddRuntimeCosts(link, report));

  announce("stripping and compressing");
  AddStrippedSize(stripping.get(), report);
  FinishReport(report);
  return report;
}

absl::StatusOr<std::optional<v1::Report>> AnalyzeMember(
    const std::string& name, std::string_view bytes,
    const AnalyzeOptions& options) {
  const absl::StatusOr<BinaryFile> file = BinaryFile::View(name, bytes);
  if (!file.ok()) return std::nullopt;
  return AnalyzeBinary(*file, name, name,
                       {.sources = options.sources,
                        .exact_compression = options.exact_compression});
}

// All but the models that `options` names.
absl::StatusOr<v1::Report> AnalyzeSubject(const std::string& path,
                                          const AnalyzeOptions& options) {
  const std::string name =
      options.name.empty() ? path.substr(path.rfind('/') + 1) : options.name;
  WHITTLE_ASSIGN_OR_RETURN(
      std::optional<v1::Report> model,
      AnalyzeIfModel({path, name}, options.shipped, options.exact_compression));
  if (model) return *std::move(model);
  WHITTLE_ASSIGN_OR_RETURN(
      std::optional<v1::Report> package,
      AnalyzeIfPackage(path,
                       {.name = name,
                        .exact_compression = options.exact_compression,
                        .analyze_if_binary = [&](const std::string& member,
                                                 std::string_view bytes) {
                          return AnalyzeMember(member, bytes, options);
                        }}));
  if (package) return *std::move(package);
  WHITTLE_ASSIGN_OR_RETURN(const BinaryFile file, BinaryFile::Open(path));
  return AnalyzeBinary(file, path, name, options);
}

}  // namespace

absl::StatusOr<v1::Report> AnalyzeFile(const std::string& path,
                                       const AnalyzeOptions& options) {
  WHITTLE_ASSIGN_OR_RETURN(v1::Report report, AnalyzeSubject(path, options));
  if (!options.debug_file.empty() && report.subject() != v1::SUBJECT_BINARY) {
    return absl::InvalidArgumentError(
        path + " is no binary, and only a binary has a debug file");
  }
  WHITTLE_RETURN_IF_ERROR(
      AddModelFiles(path, options.shipped, options.exact_compression, report));
  FinishReport(report);
  if (std::ranges::any_of(report.model_files(), [](auto& file) {
        return file.report().compressed_is_estimate();
      }))
    report.add_notes("a model's compressed size is estimated from samples");
  return report;
}

absl::StatusOr<std::string> Explain(const std::string& path,
                                    const SideFiles& side_files,
                                    std::string_view name) {
  WHITTLE_ASSIGN_OR_RETURN(const BinaryFile file, BinaryFile::Open(path));
  WHITTLE_ASSIGN_OR_RETURN(const Link link, ReadLink(file, side_files));
  const auto graph = ProgramGraph::Read(link.relocs.value_or(file), link.info);
  if (graph.ok()) return graph->Explain(name);
  if (!absl::IsFailedPrecondition(graph.status())) return graph.status();
  return absl::FailedPreconditionError(absl::StrCat(
      link.stale ? "the files beside " + path + " are of an earlier build"
                 : path + " does not say what refers to what",
      "; ", kRebuildSideFiles, ", or link it with -Wl,--emit-relocs"));
}

}  // namespace whittle::sizer
