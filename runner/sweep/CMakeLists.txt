flagsweep_component(sweep USES plan journal gpu emulator metrics reference compile ptx)
