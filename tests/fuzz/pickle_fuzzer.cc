// Unpickles, and then parses and verifies the result as bytecode.

#include <string>

#include "runtime/loader/bytecode.h"
#include "runtime/loader/pickle.h"
#include "runtime/loader/verifier.h"
#include "tests/fuzz/fuzzing.h"

namespace whittle {
namespace {

// An archive whose records data/0 to data/9 all hold the same 1024 zeros.
std::string ArchiveOfZeros() {
  std::string file = "PK\3\4";
  file.resize(loader::kZipLocalSize + 1024);
  const auto put = [&](size_t at, size_t number) {
    file[at] = static_cast<char>(number);
    file[at + 1] = static_cast<char>(number >> 8);
  };
  const size_t directory = file.size();
  for (char key = '0'; key <= '9'; ++key) {
    const size_t entry = file.size();
    file.append("PK\1\2").resize(entry + loader::kZipEntrySize);
    file.append("a/data/").push_back(key);
    put(entry + 20, 1024);
    put(entry + 28, 8);
  }
  const size_t end = file.size();
  file.append("PK\5\6").resize(end + loader::kZipEndSize);
  put(end + 16, directory);
  return file;
}

void Read(loader::Bytes pickle) {
  static const std::string& zeros = *new std::string(ArchiveOfZeros());
  core::RunContext context;
  context.left = fuzz::kLimits;
  loader::ZipArchive archive;
  archive.Open({zeros.data(), std::ssize(zeros)}, context.status);
  core::Program program;
  const core::Value value = loader::Unpickle(
      pickle, {&archive, nullptr, "data/", &program.pending}, context);
  if (!context.ok() || !loader::ParseBytecode(value, program, context)) return;
  for (core::Function& function : program.functions)
    loader::Verify(function, context.status);
}

}  // namespace
}  // namespace whittle

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  whittle::Read(
      {reinterpret_cast<const char*>(data), static_cast<int64_t>(size)});
  return 0;
}
