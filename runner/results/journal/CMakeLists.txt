flagsweep_component(journal USES model LIBRARIES nlohmann_json::nlohmann_json system::simdjson)
