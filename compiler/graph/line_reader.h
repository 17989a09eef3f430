// The words, constants and types in one line of a printed graph.

#ifndef WHITTLE_COMPILER_GRAPH_LINE_READER_H_
#define WHITTLE_COMPILER_GRAPH_LINE_READER_H_

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/graph/type.h"
#include "runtime/core/value.h"

namespace whittle::graph {

// What the reader and the parser throw. It does not escape from ParseModule.
struct SyntaxError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Each method skips the spaces before what it reads.
class LineReader {
 public:
  explicit LineReader(std::string_view line) : rest_(line) {}

  bool AtEnd() { return Peek().empty(); }
  bool Sees(std::string_view text) { return Peek().starts_with(text); }
  bool Take(std::string_view text);
  void Expect(std::string_view text);
  void ExpectEnd();
  // Reads items with commas between them, up to and including `closing`.
  void Items(std::string_view closing, const std::function<void()>& item);

  std::string Word();  // Such as "aten::add.Tensor".
  int Integer();
  std::string TypeName();  // As TorchScript writes it. It may be empty.
  core::Value Constant();
  Type ValueType();

 private:
  std::string_view Peek();
  [[noreturn]] void Fail(std::string_view expected);
  core::Value Sequence(core::Kind kind, std::string_view closing);
  core::Value Tensor(DType dtype);
  DTypeSet DTypesNamed(const std::string& name);
  void ReadShape(Type& type);

  std::string_view rest_;
};

}  // namespace whittle::graph

#endif  // WHITTLE_COMPILER_GRAPH_LINE_READER_H_
