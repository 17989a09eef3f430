#ifndef WHITTLE_RUNTIME_CORE_FEATURES_H_
#define WHITTLE_RUNTIME_CORE_FEATURES_H_

#include <cstdint>

namespace whittle::interpreter {
struct Frame;
struct Session;
}  // namespace whittle::interpreter

namespace whittle::loader {
struct CompactStream;
}  // namespace whittle::loader

namespace whittle::core {

struct Instruction;
struct RunContext;
class Value;
struct Program;
struct Sequence;

// A step of loading, which works on the program so far.
using LoadStep = bool (*)(Program& program, RunContext& context);

enum class MissingOperators : uint8_t {
  kFail,   // With the whole list.
  kAllow,  // They have no entry, and fail if they run. For tools.
};

// Makes a verified program of `program.file`.
using FileLoader = bool (*)(Program& program, MissingOperators missing,
                            RunContext& context);

// Calls a method in a session.
using SessionCall = Value (*)(interpreter::Session& session, const char* method,
                              const Value* inputs, int count,
                              RunContext& context);

// Gives the 64-bit number that stands for the full 32-bit one at `header` +
// `field` of a zip archive, or -1.
using Zip64Reader = int64_t (*)(const char* file, int64_t size, int64_t header,
                                int field);

// Gives the index of a key's value among a dict's items, or -1.
using KeyFinder = int64_t (*)(Sequence* dict, const Value& key,
                              RunContext& context);

// The optional parts of the loader and the interpreter. As with operators, only
// the generated table refers to them. Each is null unless it was selected.
struct Features {
  LoadStep deflate;     // Replaces an archive that was zipped again.
  LoadStep flatbuffer;  // Reads bytecode 9.
  LoadStep upgraders;   // Gives the operators of an old file their old meaning.
  Zip64Reader zip64;
  KeyFinder dict_index;  // Without it, instructions scan a dict for a key.
  FileLoader lite;
  FileLoader compact;
  // Reads the rarer values of a compact file.
  void (*objects)(loader::CompactStream& stream, int64_t record, Value& value);
  // Executes the instructions that are not among kBasicOpcodes.
  bool (*instructions)(interpreter::Frame& frame,
                       const Instruction& instruction, Value* operands);
  // Without it, a parameter's type can only be the name of a kind.
  bool (*types)(const Value& value, const char* type);
  // Restores a loaded program's state, and gives the model its own copy.
  Value (*state)(Program& program, RunContext& context);
  SessionCall planner;  // Without it, all tensors come from the pool.
};

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_FEATURES_H_
