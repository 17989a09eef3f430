// The classes and functions that an archive's source defines.

#ifndef WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_DEFINITIONS_H_
#define WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_DEFINITIONS_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "compiler/import/torchscript/lexer.h"
#include "compiler/import/torchscript/syntax.h"
#include "compiler/import/torchscript/types.h"

namespace whittle::compiler::torchscript {

template <typename T>
using ByName = std::map<std::string, T, std::less<>>;

struct Function {
  const Statement* definition;
  std::string_view file;  // For messages.
};

struct Class {
  enum class Kind : uint8_t {
    kPlain,
    kModule,
    kInterface,
    kModuleInterface,
    kNamedTuple,
    kEnum,
  };
  struct Attribute {
    std::string name;
    // Null up to PyTorch 1.3 for a plain class, whose __init__ tells.
    const Expression* annotation = nullptr;
    std::optional<Type> type;  // Once it has been asked for.
  };

  std::string name;  // Qualified, such as "__torch__.Net".
  Kind kind = Kind::kPlain;
  std::vector<Attribute> attributes;  // By slot; or a named tuple's fields.
  ByName<int> slots;
  ByName<const Expression*> constants;  // Or an enum's members.
  ByName<Function> methods;
  std::vector<std::string> method_names;  // In the order of the source.
  // Methods that run before and after forward.
  std::vector<std::string> pre_hooks;
  std::vector<std::string> hooks;
  std::optional<Type> type;  // Once it has been asked for.

  // Does nothing if it has the attribute already.
  void AddAttribute(Attribute attribute);
  std::optional<int> FindSlot(std::string_view attribute) const;
  const Function* FindMethod(std::string_view method) const;
};

class Definitions {
 public:
  // `file` is a record such as "code/__torch__/net.py", and `qualifier` is then
  // "__torch__.net". A syntax error is thrown only if something in the file is
  // asked for.
  void AddSource(const std::string& file, const std::string& qualifier,
                 std::string_view source);

  // For files up to PyTorch 1.2, which have no source for a module's class.
  Class& AddModuleClass(const std::string& name);
  void AddMethods(Class& owner, const std::string& file,
                  std::string_view source);

  // These return null if there is none.
  Class* FindClass(std::string_view name);
  const Function* FindFunction(std::string_view name) const;
  // These throw.
  Class& ClassNamed(std::string_view name);
  Type ResolveType(const Expression& annotation);
  Type ParseType(std::string_view text);

  Type TypeOf(Class& definition);
  // Nothing if the attribute has no annotation and was never assigned.
  std::optional<Type> TypeOf(Class::Attribute& attribute);

  ByName<Class>& classes() { return classes_; }
  // Whether code that can run after loading assigns to an attribute of that
  // name, in any class.
  bool IsAssigned(std::string_view attribute) const;

 private:
  struct File {
    std::string name;
    std::vector<Statement> statements;
  };

  const File& Parse(const std::string& file, std::string_view source);
  void NoteAssignments(const std::vector<Statement>& statements,
                       bool is_setstate);
  void CheckParsed(std::string_view qualified_name) const;
  Type ResolveName(const std::string& name);
  Type ResolveGeneric(const std::string& name, const Expression& index);

  std::deque<File> files_;
  ByName<absl::Status> syntax_errors_;  // By qualifier.
  ByName<Class> classes_;
  ByName<Function> functions_;
  ByName<Type> parsed_types_;
  std::set<std::string_view> assigned_;
  std::set<std::string_view> assigned_by_setstate_;
  bool calls_setstate_ = false;
  int64_t tokens_left_ = kMaxTokens;
  int type_depth_ = 0;
};

}  // namespace whittle::compiler::torchscript

#endif  // WHITTLE_COMPILER_IMPORT_TORCHSCRIPT_DEFINITIONS_H_
