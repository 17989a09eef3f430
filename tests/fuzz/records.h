#ifndef WHITTLE_TESTS_FUZZ_RECORDS_H_
#define WHITTLE_TESTS_FUZZ_RECORDS_H_

#include <cstddef>
#include <cstdint>

namespace whittle::fuzz {

// Imports a zip archive. The input is its records, each a line with its name
// and then its contents, so that their sizes and checksums stay right.
int ImportRecords(const uint8_t* data, size_t size);

}  // namespace whittle::fuzz

#endif  // WHITTLE_TESTS_FUZZ_RECORDS_H_
