flagsweep_component(starter USES model compile)
