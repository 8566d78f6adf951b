flagsweep_tests(metrics USES metrics LIBRARIES system::mpfr)
