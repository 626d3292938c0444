#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

// GESSO_FLATTEN inlines all that a function calls, so that its arrays of vectors live in registers.
// GESSO_NOINLINE keeps its caller's constants from taking some of those registers.
#ifdef _MSC_VER
#define GESSO_FLATTEN [[msvc::flatten]]
#define GESSO_NOINLINE [[msvc::noinline]]
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
// GCC would take many minutes to instrument functions of that size.
#define GESSO_FLATTEN
#define GESSO_NOINLINE
#else
#define GESSO_FLATTEN [[gnu::flatten]]
#define GESSO_NOINLINE [[gnu::noinline]]
#endif

namespace gesso::platform {

// Calls `body` with each index below kCount, as a constant.
template <int32_t kCount, typename Body>
void unroll(Body body) {
  [&]<int32_t... kIndex>(std::integer_sequence<int32_t, kIndex...>) {
    (body(std::integral_constant<int32_t, kIndex>{}), ...);
  }(std::make_integer_sequence<int32_t, kCount>{});
}

}  // namespace gesso::platform
