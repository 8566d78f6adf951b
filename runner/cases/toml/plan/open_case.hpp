#pragma once

#include <span>

#include "cases/toml/config/case_text.hpp"
#include "cases/toml/plan/steps.hpp"
#include "reference/formula.hpp"

namespace flagsweep {

/// The values that an input may take, both ends included.
struct InputRange {
    long double low = 0;
    long double high = 0;
    bool is_logarithmic = false;  // it is drawn by `log_uniform`
    bool is_stated = false;       // by `range`
};

/// Nothing without `range`. Throws InputError unless some value of the argument's type is in it.
std::optional<InputRange> stated_range(const Argument& argument, const Scope& scope);

struct FreeView : View {
    std::optional<InputRange> range;  // absent: from its least to its greatest value
};

struct FreeScalar {
    std::string name;
    ElementType type = ElementType::f32;
    InputRange range;
    std::vector<long double> values;  // one for each lane of a vector type
};

/// A case whose inputs may be varied: which ones, how far, and how to write the result as a config.
class OpenCase {
public:
    /// `cases` are all of one kernel's, in the plan's order. Throws InputError.
    static std::vector<OpenCase> all_of(const Config& config, std::span<const Case* const> cases);

    const Case& planned() const { return *planned_; }
    /// The float inputs and the integer ones that have a range. No two share memory.
    const std::vector<FreeView>& views() const { return views_; }
    const std::vector<FreeScalar>& scalars() const { return scalars_; }
    /// Null unless the output's reference is one.
    const Formula* formula(const std::string& output) const;

    /// With these values for all lanes of the free scalars, and with the references that follow from them.
    Case with_scalars(std::span<const long double> values) const;
    /// The same, with `promote` or `shadow` for the outputs that would have no true value, where one serves.
    Case with_true_values(std::span<const long double> scalars) const;

    /// For case_text: this case with these scalars, under these variants.
    CaseEdits edits(std::span<const long double> scalars, const std::vector<Variant>& variants) const;
    /// What a config names of a buffer's contents: the fields of an array of structs, or else all of it.
    std::vector<View> parts_of(std::size_t buffer) const;

private:
    struct Kernel;

    OpenCase(std::shared_ptr<Kernel> kernel, AxisPoint point, const Case& planned);
    void add_views(const CaseSource& source, const Argument& argument);
    void add_scalar(const CaseSource& source, const Argument& argument);
    void require_fixed_memory() const;
    Case plan_again(std::span<const long double> scalars, std::vector<ReferenceConfig> references) const;

    std::shared_ptr<Kernel> kernel_;
    AxisPoint point_;
    const Case* planned_;
    std::vector<FreeView> views_;
    std::vector<FreeScalar> scalars_;
    std::map<std::size_t, std::vector<View>> fields_;  // by buffer
    std::map<std::string, Formula> formulas_;
};

/// As a config spells a number exactly: whole numbers in decimal, others in hexadecimal.
std::string exact_text(long double value);

}  // namespace flagsweep
