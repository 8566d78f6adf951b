#pragma once

#include "sweep/case_rows.hpp"

namespace flagsweep {

/// Chooses experiments by the symptoms in fresh rows, and adds what they find to those rows. Each
/// experiment runs at most once in a case, on the first program that calls for it.
class Diagnostician {
public:
    void operator()(const Subject& subject);

private:
    void examine_crash(const Subject& subject);
    void examine_first_result(const Subject& subject);
    void examine_variation(const Subject& subject);

    struct Examined {
        const Case* planned = nullptr;
        bool crash = false;
        bool first_result = false;
        bool later_nonfinite = false;
        bool variation = false;
    };
    Examined examined_;
};

}  // namespace flagsweep
