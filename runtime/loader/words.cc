#include "runtime/loader/words.h"

#include <cstring>

namespace whittle::loader {

int IndexOf(const char* word, const char* words) {
  for (int index = 0; *words != '\0'; ++index) {
    const size_t length = std::strcspn(words, " ");
    if (std::strncmp(words, word, length) == 0 && word[length] == '\0')
      return index;
    words += length + 1;
  }
  return -1;
}

}  // namespace whittle::loader
