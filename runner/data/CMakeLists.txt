flagsweep_component(data USES model expr LIBRARIES system::csv system::minizip system::random123)
# Lets the generators' loops use vector instructions. None of these changes a result.
target_compile_options(flagsweep_data PRIVATE -ftree-vectorize -fno-math-errno -fno-trapping-math)
