flagsweep_tests(init USES init)
