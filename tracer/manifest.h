// Tells the sizer what each entry of a generated table is for.

#ifndef WHITTLE_TRACER_MANIFEST_H_
#define WHITTLE_TRACER_MANIFEST_H_

#include <string>
#include <string_view>

#include "tracer/selection.h"

namespace whittle::tracer {

// The Manifest of proto/manifest.proto, as protobuf JSON, for the table that
// catalog::TableSource(selection.ToTable(), function) prints.
std::string ManifestJson(const Selection& selection, std::string_view function);

}  // namespace whittle::tracer

#endif  // WHITTLE_TRACER_MANIFEST_H_
