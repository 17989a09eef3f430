#ifndef WHITTLE_RUNTIME_CORE_FEATURES_H_
#define WHITTLE_RUNTIME_CORE_FEATURES_H_

#include <cstdint>

namespace whittle::core {

struct Program;
struct RunContext;

// A step of loading, which works on the program so far.
using LoadStep = bool (*)(Program& program, RunContext& context);

// Gives the 64-bit number that stands for the full 32-bit one at `header` +
// `field` of a zip archive, or -1.
using Zip64Reader = int64_t (*)(const char* file, int64_t size, int64_t header,
                                int field);

// The optional parts of the loader. As with operators, only the generated table
// refers to them. Each is null unless it was selected.
struct Features {
  LoadStep deflate;     // Replaces an archive that was zipped again.
  LoadStep flatbuffer;  // Reads bytecode 9.
  LoadStep upgraders;   // Gives the operators of an old file their old meaning.
  Zip64Reader zip64;
};

}  // namespace whittle::core

#endif  // WHITTLE_RUNTIME_CORE_FEATURES_H_
