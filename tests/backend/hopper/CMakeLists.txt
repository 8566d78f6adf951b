flagsweep_tests(hopper GPU USES hopper_probes)
