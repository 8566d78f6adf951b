flagsweep_tests(analysis USES analysis)
