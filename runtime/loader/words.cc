#include "runtime/loader/words.h"

#include <cstring>

namespace whittle::loader {

int IndexOf(const char* word, const char* words) {
  return IndexOf(word, words, "");
}

[[gnu::noinline]] int IndexOf(const char* word, const char* words,
                              const char* suffix) {
  for (int index = 0; *words != '\0'; ++index) {
    const size_t length = std::strcspn(words, " ");
    if (std::strncmp(words, word, length) == 0 &&
        std::strcmp(word + length, suffix) == 0)
      return index;
    words += length + 1;
  }
  return -1;
}

}  // namespace whittle::loader
