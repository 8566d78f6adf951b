flagsweep_tests(silicon GPU USES silicon_probes)
