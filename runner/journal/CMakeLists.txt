flagsweep_component(journal USES model process LIBRARIES nlohmann_json::nlohmann_json system::simdjson)
