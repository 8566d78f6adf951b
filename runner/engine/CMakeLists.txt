flagsweep_component(engine USES toolchain reference metrics data ptx model)
