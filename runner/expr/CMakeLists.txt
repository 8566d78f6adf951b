flagsweep_component(expr USES model LIBRARIES system::mpfr)
