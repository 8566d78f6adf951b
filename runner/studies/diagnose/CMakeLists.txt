flagsweep_component(diagnose USES engine)
