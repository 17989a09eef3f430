#ifndef WHITTLE_RUNTIME_CORE_FEATURES_H_
#define WHITTLE_RUNTIME_CORE_FEATURES_H_

#include <cstdint>

namespace whittle::core {

struct RunContext;
class Value;
struct Program;
struct Sequence;

// A step of loading, which works on the program so far.
using LoadStep = bool (*)(Program& program, RunContext& context);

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
};

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_FEATURES_H_
