flagsweep_component(blame USES diagnose sweep report ptx toolchain)
