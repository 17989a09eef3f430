#ifndef WHITTLE_RUNTIME_PLATFORM_WEIGHTS_SECTION_H_
#define WHITTLE_RUNTIME_PLATFORM_WEIGHTS_SECTION_H_

// Defines the symbol `name` as the bytes of the file `path` from `skip` on,
// without passing them through the compiler's parser. Compile the source with
// -fno-lto, or it is assembled during the link, far from the file.
#if defined(__APPLE__)
#define WHITTLE_EMBED_WEIGHTS(name, path, skip)                \
  __asm__(".pushsection __DATA,__whittle\n.balign 64\n_" #name \
          ":\n.incbin \"" path "\", " #skip "\n.popsection")
#elif defined(_WIN32)
// COFF has no stack of sections. What follows the $ orders it within .rdata.
#define WHITTLE_EMBED_WEIGHTS(name, path, skip)                 \
  __asm__(".section .rdata$whittle, \"dr\"\n.balign 64\n" #name \
          ":\n.incbin \"" path "\", " #skip "\n.text")
#elif defined(__wasm__)
#define WHITTLE_EMBED_WEIGHTS(name, path, skip)                    \
  __asm__(".section .whittle.weights, \"\", @\n.balign 64\n" #name \
          ":\n.incbin \"" path "\", " #skip "\n.size " #name ", . - " #name)
#else
#define WHITTLE_EMBED_WEIGHTS(name, path, skip)                      \
  __asm__(".pushsection .whittle.weights, \"a\"\n.balign 64\n" #name \
          ":\n.incbin \"" path "\", " #skip "\n.popsection")
#endif

#endif  // WHITTLE_RUNTIME_PLATFORM_WEIGHTS_SECTION_H_
