// The service's answers as text or Markdown.

#ifndef WHITTLE_SERVER_CLIENT_ANSWERS_H_
#define WHITTLE_SERVER_CLIENT_ANSWERS_H_

#include <string>

#include "proto/size_service.pb.h"
#include "sizer/views.h"

namespace whittle::server {

std::string Render(const v1::RecordReportResponse& recorded,
                   const sizer::ViewOptions& view);
std::string Render(const v1::CompareReportsResponse& compared,
                   const sizer::ViewOptions& view);
std::string Render(const v1::ListBuildsResponse& history,
                   const sizer::ViewOptions& view);
std::string Render(const v1::CheckBuildResponse& check,
                   const sizer::ViewOptions& view);
std::string Render(const v1::Build& accepted, const sizer::ViewOptions& view);

}  // namespace whittle::server

#endif  // WHITTLE_SERVER_CLIENT_ANSWERS_H_
