flagsweep_component(sweep USES diagnose plan report gpu)
