flagsweep_component(data USES model process)
