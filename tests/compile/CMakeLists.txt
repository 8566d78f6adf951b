flagsweep_tests(compile USES compile plan)
