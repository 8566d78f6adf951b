flagsweep_component(analysis USES model)
