// A report as the database holds it: in two halves, each compressed with zlib.

#ifndef WHITTLE_SERVER_STORE_PACKED_REPORTS_H_
#define WHITTLE_SERVER_STORE_PACKED_REPORTS_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "proto/report.pb.h"
#include "server/sql/connection.h"

namespace whittle::server {

struct PackedHalf {
  int64_t plain_bytes = 0;
  std::string packed;
};

absl::StatusOr<PackedHalf> Pack(const std::string& plain);

// Moves out the second half: the lists that grow with the number of symbols.
v1::Report TakeSymbols(v1::Report& report);

// Adds a half to `report`, from a row that starts with plain_bytes and packed.
absl::Status Unpack(const sql::Row& row, v1::Report& report);

// Fills in the column model_bytes from the stored reports.
absl::Status CopyModelBytesToBuilds(sql::Connection& connection);

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_STORE_PACKED_REPORTS_H_
