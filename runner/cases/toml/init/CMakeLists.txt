flagsweep_component(init USES config toolchain)
