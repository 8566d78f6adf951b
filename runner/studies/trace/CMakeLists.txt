flagsweep_component(trace USES diagnose sweep report)
