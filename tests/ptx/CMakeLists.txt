flagsweep_tests(ptx USES ptx)
