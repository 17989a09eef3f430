// The archives that describe their tensors in JSON.

#ifndef WHITTLE_SIZER_MODEL_JSON_RECORDS_H_
#define WHITTLE_SIZER_MODEL_JSON_RECORDS_H_

#include "sizer/model/inventory.h"
#include "sizer/model/records.h"

namespace whittle::sizer {

// Those of torch.export.save, with the stack traces in their graphs.
void AddExportedTensors(Records& records, Inventory& inventory);

// Those of torch.jit.save up to PyTorch 1.2.
void AddLegacyTensors(Records& records, Inventory& inventory);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_MODEL_JSON_RECORDS_H_
