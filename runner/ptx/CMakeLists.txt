flagsweep_component(ptx USES model)
