// The Windows API, without the macros that take common names.

#ifndef WHITTLE_RUNTIME_PLATFORM_WINDOWS_API_H_
#define WHITTLE_RUNTIME_PLATFORM_WINDOWS_API_H_

#if defined(_WIN32)
#ifndef NOMINMAX
#define NOMINMAX
#endif
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>
#endif

#endif  // WHITTLE_RUNTIME_PLATFORM_WINDOWS_API_H_
