flagsweep_component(experiments USES sweep)
