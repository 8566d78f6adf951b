#pragma once

#include "sweep/case_rows.hpp"

namespace flagsweep {

/// Chooses experiments by the symptoms in fresh rows, and adds what they find to those rows. Each
/// experiment runs at most once in a case, on the first program that calls for it.
class Diagnostician final : public Examiner {
public:
    void examine(const Subject& subject) override;
    void recall(const std::vector<Row>& rows) override;

private:
    struct Symptoms {
        bool stray_access = false;
        bool first_result = false;
        bool variation = false;
        bool later_nonfinite = false;
    };

    /// Those that no earlier rows of the case showed.
    Symptoms new_symptoms_in(const std::vector<Row>& rows);

    Symptoms seen_;
};

}  // namespace flagsweep
