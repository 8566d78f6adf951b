#pragma once

// Compiles a function again for each of some x86-64 extensions; the loader picks the best that the CPU can
// run.
#if defined(__x86_64__) && !defined(__clang__)
#define FLAGSWEEP_CLONE_FOR(...) __attribute__((target_clones(__VA_ARGS__, "default"), flatten))
#else
#define FLAGSWEEP_CLONE_FOR(...)
#endif

// All versions round alike, since the build fuses no products.
#define FLAGSWEEP_IN_VECTORS FLAGSWEEP_CLONE_FOR("arch=x86-64-v4", "avx2")
