// Whether this processor, and the system on it, can run the AVX2 build of the core.
#pragma once

#ifdef _MSC_VER
#include <intrin.h>
#endif

namespace floodplane {

inline bool cpu_has_avx2() {
#if defined(_MSC_VER) && defined(_M_X64)
  int features[4];
  __cpuid(features, 0);
  if (features[0] < 7) return false;
  __cpuid(features, 1);
  constexpr int kFmaXsaveAvx = (1 << 12) | (1 << 27) | (1 << 28);
  if ((features[2] & kFmaXsaveAvx) != kFmaXsaveAvx || (_xgetbv(0) & 6) != 6) return false;
  __cpuidex(features, 7, 0);
  constexpr int kBmiAvx2Bmi2 = (1 << 3) | (1 << 5) | (1 << 8);
  return (features[1] & kBmiAvx2Bmi2) == kBmiAvx2Bmi2;
#elif defined(__x86_64__)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
#else
  return false;
#endif
}

}  // namespace floodplane
