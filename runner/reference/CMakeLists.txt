flagsweep_component(reference USES data expr metrics LIBRARIES system::blis system::mpfr)
