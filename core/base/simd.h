// Include this before Highway. A file that does so is compiled once for each of these instruction
// sets, and runs the best that the processor has. Each folder can have only one such file.
#pragma once

// That leaves SSSE3, AVX2 and AVX-512.
#define HWY_DISABLED_TARGETS \
  (HWY_SSE2 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
