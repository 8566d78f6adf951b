#pragma once

#include "cases/toml/plan/axes.hpp"
#include "cases/toml/plan/plan.hpp"
#include "support/support.hpp"

namespace flagsweep::test {

class Planning : public ::testing::Test {
protected:
    /// `top` is on line 1, `more` on line 7, and `argument` on line 9.
    static std::string config_text(const std::string& top, const std::string& more,
                                   const std::string& argument = "") {
        return top + "\n[[kernel]]\nname = 'k'\nsource = 'k.cu'\ngrid = 1\nblock = 1\n" + more +
               "\nargs = [{ name = 'y', type = 'f32', shape = 4, role = 'out' },\n" + argument + "\n]\n";
    }

    Config config_of(const std::string& text) const {
        files.write("k.cu", "__global__ void k(float* y) {}");
        return parse_config(text, files.path() / "k.toml");
    }

    Plan plan_of(const std::string& top, const std::string& more = "",
                 const std::string& argument = "") const {
        return make_plan(config_of(config_text(top, more, argument)));
    }

    /// Without the scratch folder's path.
    std::string error_of(const std::string& top, const std::string& more = "",
                         const std::string& argument = "") const {
        std::string error = input_error_of([&] { plan_of(top, more, argument); });
        const std::string folder = files.path().string() + "/";
        while (error.find(folder) != std::string::npos) error.erase(error.find(folder), folder.size());
        return error;
    }

    ScratchFolder files;
};

}  // namespace flagsweep::test
