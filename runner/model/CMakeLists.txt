flagsweep_component(model LIBRARIES system::xxhash)
