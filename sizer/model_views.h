// The tables and sentences about models, for views.cc.

#ifndef WHITTLE_SIZER_MODEL_VIEWS_H_
#define WHITTLE_SIZER_MODEL_VIEWS_H_

#include <cstddef>
#include <optional>

#include "proto/report.pb.h"
#include "sizer/breakdown.h"
#include "sizer/document.h"

namespace whittle::sizer {

// A model's waste, parts, dtypes, layers and tensors, or `only` one of the last
// four. A table has at most `limit` rows, unless that is 0.
void AddModelTables(const v1::Report& model, size_t limit,
                    std::optional<Dimension> only, Document& document);

// The subject and the models that ship beside it, if there are any.
void AddShippedFiles(const v1::Report& report, Document& document);

// A sentence on the largest tensors of the largest model, if there is one.
void AddLargestTensors(const v1::Report& report, Document& document);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_MODEL_VIEWS_H_
