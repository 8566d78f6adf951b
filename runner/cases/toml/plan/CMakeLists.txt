flagsweep_component(plan USES config engine)
