flagsweep_component(blame USES sweep report ptx compile)
