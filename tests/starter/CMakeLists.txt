flagsweep_tests(starter USES starter)
