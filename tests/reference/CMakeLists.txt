flagsweep_tests(reference USES reference LIBRARIES system::mpfr)
