flagsweep_component(emulator USES model ptx)
# The loops over a warp's lanes vectorise only if errno and the exception flags are of no interest.
target_compile_options(flagsweep_emulator PRIVATE -ftree-vectorize -fno-math-errno -fno-trapping-math)
