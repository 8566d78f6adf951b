flagsweep_component(blame USES experiments sweep report ptx compile)
