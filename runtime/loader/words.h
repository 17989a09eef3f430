#ifndef WHITTLE_RUNTIME_LOADER_WORDS_H_
#define WHITTLE_RUNTIME_LOADER_WORDS_H_

namespace whittle::loader {

// The position of `word` among words that each end with a space, or -1. A table
// of names is one such string, to avoid a relocation for every name.
int IndexOf(const char* word, const char* words);
// The same for a word that has the suffix, which those of the table lack.
int IndexOf(const char* word, const char* words, const char* suffix);

}  // namespace whittle::loader

#endif  // WHITTLE_RUNTIME_LOADER_WORDS_H_
