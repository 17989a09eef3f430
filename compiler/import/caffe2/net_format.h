// Tells a Caffe2 net by its start, without parsing it.

#ifndef WHITTLE_COMPILER_IMPORT_CAFFE2_NET_FORMAT_H_
#define WHITTLE_COMPILER_IMPORT_CAFFE2_NET_FORMAT_H_

#include <string_view>

namespace whittle::compiler::caffe2 {

bool IsBinaryNet(std::string_view bytes);
bool IsTextNet(std::string_view bytes);

}  // namespace whittle::compiler::caffe2

#endif  // WHITTLE_COMPILER_IMPORT_CAFFE2_NET_FORMAT_H_
