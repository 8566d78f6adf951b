flagsweep_component(model USES base)
