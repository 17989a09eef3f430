#include "sizer/package/zip_archive.h"

#include <zip.h>

#include "absl/cleanup/cleanup.h"

namespace whittle::sizer {

absl::StatusOr<ZipArchive> ZipArchive::Open(std::string_view bytes) {
  zip_error_t error;
  zip_error_init(&error);
  const absl::Cleanup free_error = [&] { zip_error_fini(&error); };
  zip_source_t* const source =
      zip_source_buffer_create(bytes.data(), bytes.size(), 0, &error);
  zip_t* const opened = source == nullptr
                            ? nullptr
                            : zip_open_from_source(source, ZIP_RDONLY, &error);
  if (opened == nullptr) {
    zip_source_free(source);
    return absl::InvalidArgumentError(zip_error_strerror(&error));
  }
  ZipArchive archive;
  archive.archive_.reset(opened, zip_discard);
  const zip_int64_t count = zip_get_num_entries(opened, 0);
  for (zip_int64_t i = 0; i < count; ++i) {
    zip_stat_t entry;
    if (zip_stat_index(opened, i, 0, &entry) != 0)
      return absl::InvalidArgumentError(zip_strerror(opened));
    archive.entries_.push_back({entry.name, entry.comp_size, entry.size});
  }
  return archive;
}

absl::StatusOr<std::string> ZipArchive::Unpack(size_t index) const {
  zip_file_t* const file = zip_fopen_index(archive_.get(), index, 0);
  if (file == nullptr) {
    const int code = zip_error_code_zip(zip_get_error(archive_.get()));
    if (code == ZIP_ER_NOPASSWD || code == ZIP_ER_ENCRNOTSUPP)
      return absl::UnimplementedError("it is encrypted");
    if (code == ZIP_ER_COMPNOTSUPP)
      return absl::UnimplementedError("its method of compression is unknown");
    return absl::InvalidArgumentError(zip_strerror(archive_.get()));
  }
  const absl::Cleanup close_file = [file] { zip_fclose(file); };
  // One byte more shows an entry that understates its size. libzip checks the
  // CRC at the read that finds the end.
  const uint64_t size = entries_[index].unpacked_bytes;
  std::string bytes(size + 1, '\0');
  uint64_t done = 0;
  while (done <= size) {
    const zip_int64_t count = zip_fread(file, &bytes[done], size + 1 - done);
    if (count < 0) return absl::InvalidArgumentError(zip_file_strerror(file));
    if (count == 0) break;
    done += count;
  }
  if (done != size) return absl::InvalidArgumentError("it misstates its size");
  bytes.pop_back();
  return bytes;
}

}  // namespace whittle::sizer
