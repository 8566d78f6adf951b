#pragma once

// Compiles a function a second time for an x86-64 extension; the loader picks the one that the CPU can run.
#if defined(__x86_64__)
#define FLAGSWEEP_CLONE_FOR(extension) __attribute__((target_clones(extension, "default")))
#else
#define FLAGSWEEP_CLONE_FOR(extension)
#endif
