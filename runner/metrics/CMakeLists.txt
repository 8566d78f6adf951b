flagsweep_component(metrics USES data LIBRARIES system::mpfr)
