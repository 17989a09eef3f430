#include <algorithm>
#include <set>
#include <sstream>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "catalog/features.h"
#include "re2/re2.h"
#include "tracer/selection_yaml.h"
#include "tracer/yaml_facts.h"
#include "tracer/yaml_values.h"
#include "util/files.h"
#include "util/names.h"
#include "util/status_macros.h"
#include "yaml-cpp/eventhandler.h"
#include "yaml-cpp/yaml.h"

namespace whittle::tracer {
namespace {

// Each is a search of all operators.
constexpr size_t kMostSuggestions = 20;

void RejectMisspelling(std::string_view text, std::string_view fact,
                       const YAML::Node& place) {
  const std::string valid(absl::StripSuffix(fact, " "));
  if (text != valid && util::FindNearest(text, {valid}).is_close())
    RejectUnknown(place, "line of debug_info", text, {valid});
}

// The kernels that now do what `kernel` did for the operator in an earlier
// release, whose files cannot name them.
catalog::KernelNeeds SuccessorsOf(const catalog::Operator& op,
                                  std::string_view kernel, DTypeSet dtypes) {
  constexpr std::pair<std::string_view, std::string_view> kSuccessors[] = {
      {"softmax", "attention"}};
  catalog::KernelNeeds needs;
  for (const kernels::KernelInfo* declared : op.kernels()) {
    for (const auto& [before, now] : kSuccessors) {
      if (before == kernel && now == declared->name) needs.emplace(now, dtypes);
    }
  }
  return needs;
}

// Reads one YAML document. Keys may repeat, as in files that were concatenated.
class DocumentReader {
 public:
  DocumentReader(Selection& selection, std::vector<std::string>& warnings)
      : selection_(selection), warnings_(warnings) {}

  void Read(const YAML::Node& document) {
    if (document.IsSequence()) {
      ReadList(document);
    } else if (document.IsMap()) {
      for (const auto& entry : document) ReadEntry(entry.first, entry.second);
    } else if (!document.IsNull()) {
      Reject(document, "expected a selection of operators, or a list of them");
    }
    Finish();
  }

  void ReadName(const std::string& name) {
    foreign_.push_back({name, name.find('.') == std::string::npos});
  }

  void Finish() {
    if (is_whittles_) AddEditedKernels();
    const DTypeSet dtypes = ForeignDTypes();
    if (all_operators_) {
      for (const auto& [name, op] : catalog::AllOperators())
        selection_.Link(op, catalog::KernelsAt(op, dtypes));
    }
    for (const auto& [name, all_overloads] : foreign_) {
      // ExecuTorch lists `out` forms, and the same model uses the functional
      // ones here.
      if (LinkByName(name, all_overloads || is_executorchs_, dtypes,
                     selection_))
        continue;
      selection_.operators.try_emplace(name);
      warnings_.push_back(absl::StrCat(
          "Whittle does not have ", name,
          warnings_.size() < kMostSuggestions ? SuggestOperator(name) : "",
          "; a model fails if it runs it"));
    }
    for (const catalog::Operator* op : classes_) {
      if (!selection_.operators.contains(op->schema.name))
        selection_.Link(*op, catalog::KernelsAt(*op, dtypes));
    }
    // Other tools do not see the instructions that are operators here.
    if (!foreign_.empty() && !is_whittles_) {
      for (const char* name :
           {"aten::format", "prim::tolist", "prim::NumToTensor.Scalar"}) {
        LinkByName(name, false, dtypes, selection_);
      }
    }
  }

 private:
  struct ForeignOperator {
    std::string name;
    bool all_overloads;
  };

  // For the operators whose kernels the document does not name.
  DTypeSet ForeignDTypes() const {
    if (listed_dtypes_ != 0 && !all_dtypes_ && !is_whittles_)
      return listed_dtypes_;
    DTypeSet dtypes =
        kAllDTypes | (all_operators_ ? kComplexDTypes : listed_dtypes_);
    for (const ForeignOperator& op : foreign_) dtypes |= DTypesMadeBy(op.name);
    return dtypes;
  }

  void ReadList(const YAML::Node& list) {
    for (const YAML::Node& item : list) ReadName(OperatorName(item));
  }

  void ReadEntry(const YAML::Node& key_node, const YAML::Node& value) {
    const std::string& key = key_node.Scalar();
    if (key == "operators" && value.IsSequence()) {
      ReadList(value);
    } else if (key == "operators") {
      for (const auto& entry : ExpectMap(value, key))
        ReadOperator(OperatorName(entry.first), entry.second);
    } else if (key == "kernel_metadata") {
      for (const auto& entry : ExpectMap(value, key)) {
        kernel_keys_.push_back(entry.first);
        listed_dtypes_ |= kernels_[entry.first.Scalar()] |=
            ParseDTypes(Texts(entry.second), entry.second);
      }
    } else if (key == "et_kernel_metadata") {
      is_executorchs_ = true;
      for (const auto& entry : ExpectMap(value, key)) {
        for (const std::string& kernel_key : Texts(entry.second))
          listed_dtypes_ |= ParseKernelKey(kernel_key, entry.second);
      }
    } else if (key == "custom_classes") {
      for (const std::string& name : Texts(value)) ReadClass(name, value);
    } else if (key == "debug_info") {
      for (const std::string& fact : Texts(value)) ReadTopFact(fact, value);
    } else if (key == "include_all_operators") {
      all_operators_ |= Flag(value, false);
    } else if (key == "include_all_non_op_selectives" ||
               key == "include_all_kernel_dtypes") {
      all_dtypes_ |= Flag(value, false);
    } else if (key == "build_features") {
      for (const std::string& name : Texts(value)) ReadFeature(name, value);
    } else {
      RejectUnknown(key_node, "key", key,
                    {"operators", "kernel_metadata", "et_kernel_metadata",
                     "custom_classes", "debug_info", "include_all_operators",
                     "include_all_non_op_selectives",
                     "include_all_kernel_dtypes", "build_features"});
    }
  }

  // PyTorch's own features are the names of macros, in capitals.
  void ReadFeature(const std::string& name, const YAML::Node& place) {
    const absl::Status known = CheckFeature(name);
    if (known.ok()) {
      selection_.features.insert(name);
    } else if (RE2::FullMatch(name, "[A-Z][A-Z0-9_]*") &&
               !util::FindNearest(name, FeatureNames()).is_close()) {
      warnings_.push_back(
          absl::StrCat("the build feature ", name,
                       " is not one of Whittle's, and selects nothing"));
    } else {
      Reject(place, std::string(known.message()));
    }
  }

  void ReadClass(const std::string& short_name, const YAML::Node& place) {
    std::vector<std::string> valid;
    bool found = false;
    for (const auto& [name, op] : catalog::AllOperators()) {
      if (!op.is_custom_class()) continue;
      valid.push_back(name.substr(name.rfind('.') + 1));
      if (!("." + name).ends_with("." + short_name)) continue;
      classes_.push_back(&op);
      found = true;
    }
    if (found) return;
    // PyTorch has Conv3dPackedParamsBase beside Conv2dPackedParamsBase.
    std::string last = short_name.substr(short_name.rfind('.') + 1);
    RE2::Replace(&last, "[13]d", "2d");
    if (std::ranges::count(valid, last) == 0 &&
        util::FindNearest(last, valid).is_close())
      RejectUnknown(place, "class", short_name, valid);
    warnings_.push_back(absl::StrCat("Whittle does not have the class ",
                                     short_name,
                                     "; a model that holds it does not load"));
  }

  static void CheckOperatorKeys(const YAML::Node& map) {
    const std::vector<std::string> keys = {
        "debug_info", "name", "is_root_operator", "is_used_for_training",
        "include_all_overloads"};
    for (const auto& entry : map) {
      const std::string& key = entry.first.Scalar();
      if (std::ranges::count(keys, key) == 0)
        RejectUnknown(entry.first, "key", key, keys);
      if (key != "debug_info" && key != "name") Flag(entry.second, false);
    }
  }

  void ReadOperator(const std::string& name, const YAML::Node& flags) {
    const YAML::Node map = ExpectMap(flags, name).IsMap()
                               ? flags
                               : YAML::Node(YAML::NodeType::Map);
    CheckOperatorKeys(map);
    const std::vector<std::string> facts = Texts(map["debug_info"]);
    // Other tools' lines are free text.
    for (const std::string& fact : facts) {
      RejectMisspelling(fact, kLinkedFact, flags);
      RejectMisspelling(fact, kNameOnlyFact, flags);
    }
    if (std::ranges::count(facts, kLinkedFact) +
            std::ranges::count(facts, kNameOnlyFact) >
        0) {
      Selection own;
      for (const std::string& fact : facts) ReadFact(name, fact, flags, own);
      selection_.Merge(own);
    } else if (Flag(map["is_root_operator"], true)) {
      foreign_.push_back({name, Flag(map["include_all_overloads"], true)});
    }
  }

  void ReadTopFact(std::string_view fact, const YAML::Node& place) {
    RejectMisspelling(fact.substr(0, fact.rfind(' ')), kFormatFact, place);
    if (absl::ConsumePrefix(&fact, kFormatFact)) {
      int version = 0;
      if (!absl::SimpleAtoi(fact, &version) || version > kFormatVersion) {
        Reject(place,
               absl::StrCat("this is format ", fact,
                            ", and this Whittle reads up to ", kFormatVersion,
                            "; upgrade Whittle, or trace the models again"));
      }
      is_whittles_ = true;
    } else if (fact.starts_with(catalog::kCustomClassPrefix)) {
      const std::pair<std::string, std::string_view> parts =
          absl::StrSplit(fact, absl::MaxSplits(' ', 1));
      if (!RE2::FullMatch(parts.first, R"([\w.]+)")) {
        Reject(place, absl::StrCat(
                          "\"", absl::CEscape(parts.first),
                          "\" is not a class's name; trace the models again"));
      }
      ReadFact(parts.first, parts.second, place, selection_);
    }
  }

  void ReadFact(const std::string& name, std::string_view fact,
                const YAML::Node& place, Selection& into) {
    const catalog::Operator* const op = catalog::FindOperator(name);
    SelectedOperator& selected = into.operators[name];
    RejectMisspelling(fact.substr(0, fact.find(' ')), kKernelFact, place);
    if (absl::ConsumePrefix(&fact, kModelFact)) {
      selected.models.emplace(fact);
    } else if (fact == kLinkedFact) {
      if (op == nullptr)
        Reject(place,
               absl::StrCat("this Whittle does not have ", name,
                            SuggestOperator(name),
                            "; upgrade it, or name its library in custom_ops"));
      into.Link(*op, {});
    } else if (op != nullptr && absl::ConsumePrefix(&fact, kKernelFact)) {
      const std::vector<std::string> words = absl::StrSplit(fact, ' ');
      const DTypeSet dtypes =
          ParseDTypes({words.begin() + 1, words.end()}, place);
      used_kernels_.insert(words[0]);
      // Another release may have had other kernels. Then the dtypes are what
      // counts.
      const bool known = catalog::FindKernel(words[0]) != nullptr;
      into.Link(*op, known ? catalog::KernelNeeds{{words[0], dtypes}}
                           : catalog::KernelsAt(*op, dtypes));
      into.Link(*op, SuccessorsOf(*op, words[0], dtypes));
    }
  }

  // A dtype that was added to kernel_metadata by hand goes to the kernel's
  // users.
  void AddEditedKernels() {
    // Beside other tools' operators, a key may be one of their kernels.
    for (const YAML::Node& key : kernel_keys_) {
      if (foreign_.empty() && !used_kernels_.empty() &&
          !used_kernels_.contains(key.Scalar()) &&
          catalog::FindKernel(key.Scalar()) == nullptr)
        RejectUnknown(key, "kernel", key.Scalar(),
                      {used_kernels_.begin(), used_kernels_.end()});
    }
    catalog::KernelNeeds explained = selection_.ToTable().kernels;
    for (const auto& [kernel, dtypes] : kernels_) {
      const DTypeSet added = dtypes & ~explained[kernel];
      for (auto& [name, selected] : selection_.operators) {
        if (added != 0 && selected.kernels.contains(kernel))
          selected.kernels[kernel] |= added;
      }
    }
  }

  Selection& selection_;
  std::vector<std::string>& warnings_;
  std::vector<ForeignOperator> foreign_;
  std::vector<const catalog::Operator*> classes_;
  std::vector<YAML::Node> kernel_keys_;
  std::set<std::string> used_kernels_;  // Those that debug_info names.
  catalog::KernelNeeds kernels_;
  DTypeSet listed_dtypes_ = 0;
  bool all_dtypes_ = false;
  bool all_operators_ = false;
  bool is_whittles_ = false;
  bool is_executorchs_ = false;
};

// Names between line breaks, spaces or commas are not YAML. Returns none unless
// the text is just that.
std::vector<std::string> BareNames(std::string_view text) {
  std::vector<std::string> names;
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    for (std::string_view word :
         absl::StrSplit(line.substr(0, line.find('#')),
                        absl::ByAnyChar(" \t,;\"'"), absl::SkipEmpty())) {
      const std::optional<std::string> name = util::SchemaName(word);
      if (!name) return {};
      names.push_back(*name);
    }
  }
  return names;
}

// At a stray comma, yaml-cpp finds empty documents for ever without moving on.
class StuckParserCheck final : public YAML::EventHandler {
 public:
  void Run(const std::string& text) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(*this)) {
    }
  }

 private:
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  using Anchor = YAML::anchor_t;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(Mark mark) override {
    if (mark.pos == position_)
      throw YAML::ParserException(mark, "stray punctuation");
    position_ = mark.pos;
  }
  void OnDocumentEnd() override {}
  void OnNull(Mark, Anchor) override {}
  void OnAlias(Mark, Anchor) override {}
  void OnScalar(Mark, Text, Anchor, Text) override {}
  void OnSequenceStart(Mark, Text, Anchor, Style) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, Anchor, Style) override {}
  void OnMapEnd() override {}

  int position_ = -1;
};

// What editors and chat windows do to a file, which the parser's message hides.
std::string_view LikelyCause(std::string_view text) {
  if (absl::StrContains(text, "\n\t")) return "; indent with spaces, not tabs";
  if (absl::StrContains(text, "\xC2\xA0"))
    return "; replace its no-break spaces with plain ones";
  return absl::StrContains(text, "```") ? "; remove the Markdown fence" : "";
}

}  // namespace

absl::StatusOr<Selection> ParseSelection(std::string_view text,
                                         std::vector<std::string>& warnings) {
  Selection selection;
  if (const std::vector<std::string> names = BareNames(text); !names.empty()) {
    DocumentReader reader(selection, warnings);
    for (const std::string& name : names) reader.ReadName(name);
    reader.Finish();
    return selection;
  }
  try {
    StuckParserCheck().Run(std::string(text));
    const std::vector<YAML::Node> documents = YAML::LoadAll(std::string(text));
    if (documents.empty())
      return absl::InvalidArgumentError(
          "the file is empty; it should list operators");
    for (const YAML::Node& document : documents) {
      Selection part;
      DocumentReader(part, warnings).Read(document);
      selection.Merge(part);
    }
  } catch (const YAML::ParserException& error) {
    return absl::InvalidArgumentError(
        absl::StrCat("line ", error.mark.line + 1, ": this is not YAML (",
                     error.msg, ")", LikelyCause(text)));
  } catch (const YAML::Exception& error) {
    return absl::InvalidArgumentError(
        absl::StrCat("line ", error.mark.line + 1, ": ", error.msg));
  }
  return selection;
}

absl::StatusOr<Selection> ReadSelections(const std::vector<std::string>& paths,
                                         std::vector<std::string>& warnings) {
  Selection all;
  for (const std::string& path : paths) {
    WHITTLE_ASSIGN_OR_RETURN(const std::string text, util::ReadTextFile(path));
    std::vector<std::string> own_warnings;
    const absl::StatusOr<Selection> selection =
        ParseSelection(text, own_warnings);
    if (!selection.ok())
      return absl::InvalidArgumentError(
          absl::StrCat(path, ": ", selection.status().message()));
    for (const std::string& warning : own_warnings)
      warnings.push_back(absl::StrCat(path, ": ", warning));
    all.Merge(*selection);
    if (!selection->features.contains(std::string(catalog::kCompact)))
      all.features.emplace(catalog::kLite);
  }
  return all;
}

}  // namespace whittle::tracer
