flagsweep_component(metrics USES data LIBRARIES system::mpfr)
target_compile_options(flagsweep_metrics PRIVATE -ftree-vectorize -fno-trapping-math)
