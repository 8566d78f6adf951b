flagsweep_tests(journal USES journal LIBRARIES nlohmann_json::nlohmann_json)
