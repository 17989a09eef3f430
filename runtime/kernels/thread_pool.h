// Another public path to whittle::ThreadPool, for apps that include it.

#ifndef WHITTLE_RUNTIME_KERNELS_THREAD_POOL_H_
#define WHITTLE_RUNTIME_KERNELS_THREAD_POOL_H_

#include "runtime/base/thread_pool.h"  // IWYU pragma: export

#endif  // WHITTLE_RUNTIME_KERNELS_THREAD_POOL_H_
