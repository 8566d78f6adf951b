flagsweep_tests(journal USES journal)
