flagsweep_component(plan USES config compile reference data expr model)
