// A whole model: its methods as graphs, and its attributes.

#ifndef WHITTLE_COMPILER_GRAPH_MODULE_H_
#define WHITTLE_COMPILER_GRAPH_MODULE_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/graph/graph.h"
#include "runtime/core/value.h"

namespace whittle::graph {

struct Parameter {
  std::string name;
  std::string type;           // As TorchScript writes it: "Optional[Tensor]".
  core::Value default_value;  // None also stands for no default.
};

struct Method {
  std::string class_name;  // Such as "__torch__.Net".
  std::string name;
  // One for each parameter of the graph's body, `self` first. Types are empty
  // if the file gave none.
  std::vector<Parameter> parameters;
  std::string return_type;
  Graph graph;

  Var* self() const { return graph.body()->parameters()[0]; }
  Var* AddParameter(Parameter parameter);
};

class Module {
 public:
  // A module without attributes or methods.
  explicit Module(std::string_view class_name);
  // Takes over an object, which passes will change.
  explicit Module(core::Value object) : object_(std::move(object)) {}

  // The `self` of the module's methods. Its items are the attributes.
  const core::Value& object() const { return object_; }
  std::string class_name() const { return object_.sequence()->type.text(); }
  // Returns the slot. Weights may be attributes or constants, but what a method
  // writes to belongs in an attribute.
  int AddAttribute(std::string_view name, core::Value value);

  // Adds a method of the module, with `self` as its only parameter so far.
  Method& AddMethod(std::string name);
  Method* FindMethod(std::string_view name) const;  // The module's, or null.
  void ForEachNode(const std::function<void(Node*)>& visit) const;

  // The module's own, and those that are called through an interface.
  std::vector<std::unique_ptr<Method>> methods;
  // What PyTorch calls _extra_files, by name.
  std::map<std::string, std::string> extra_files;
  // If it is set, the file holds this in place of the attributes, and the
  // method __setstate__ makes them from it at load.
  std::optional<core::Value> saved_state;

 private:
  core::Value object_;
};

// The attribute's name, or its number if the file gave it none.
std::string AttributeName(const core::Value& object, int slot);

// Whether it is an object of a class of the runtime, such as prepacked weights.
// Item 0 of such an object is its saved state.
bool IsCustomObject(const core::Value& value);

}  // namespace whittle::graph

#endif  // WHITTLE_COMPILER_GRAPH_MODULE_H_
