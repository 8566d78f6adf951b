flagsweep_tests(data USES data)
