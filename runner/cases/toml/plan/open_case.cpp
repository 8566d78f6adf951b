#include "cases/toml/plan/open_case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cases/toml/plan/variants.hpp"
#include "data/elements.hpp"
#include "data/generator.hpp"
#include "data/init_term.hpp"
#include "toolchain/options.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

/// The shadow runs on the emulator, where a larger case could take minutes to give one true value.
constexpr std::size_t most_bytes_to_shadow = std::size_t{1} << 20;

/// The least value of the type that is not below `low`, as if its exponent had no upper limit.
long double first_value_from(long double low, ElementType type) {
    const ElementTraits& format = traits(type);
    low = std::isinf(low) && format.is_float ? low : std::max(low, range_of(type).lowest);
    if (!format.is_float || low == 0 || std::isinf(low)) return std::ceil(low);
    const int last_place = std::max(std::ilogb(low), format.min_exponent) - format.precision + 1;
    return std::ldexp(std::ceil(std::ldexp(low, -last_place)), last_place);
}

std::optional<InputRange> drawn_range(const CaseSource& source, const Argument& owner, ElementType type) {
    const auto init = source.point.inits.find(&owner);
    if (init == source.point.inits.end()) return std::nullopt;
    const InitTerm draw = prepare_init(*init->second, source.scope, type);
    const auto is_constant = [](const InitTerm& bound) { return bound.kind == InitTerm::Kind::constant; };
    if (draw.kind != InitTerm::Kind::draw || !std::ranges::all_of(draw.operands, is_constant))
        return std::nullopt;
    const Distribution distribution = draw.node->distribution;
    if (distribution != Distribution::uniform && distribution != Distribution::log_uniform)
        return std::nullopt;
    const InputRange range{draw.operands[0].rounded_constant, draw.operands[1].rounded_constant,
                           distribution == Distribution::log_uniform};
    return first_value_from(range.low, type) <= range.high ? std::optional(range) : std::nullopt;
}

bool share_memory(const View& first, const View& second) {
    const auto end_of = [](const View& view) {
        const std::size_t bytes = traits(view.type).bytes;
        return view.offset + (view.stride == 0 ? element_count(view.shape) * bytes
                                               : (element_count(view.shape) / view.run - 1) * view.stride +
                                                     view.run * bytes);
    };
    if (first.buffer != second.buffer || end_of(first) <= second.offset || end_of(second) <= first.offset)
        return false;
    return first.stride == 0 || first.stride != second.stride ||
           first.offset % first.stride == second.offset % first.stride;
}

void collect_arguments(std::vector<Argument>& arguments, std::vector<Argument*>& all) {
    for (Argument& argument : arguments) {
        collect_arguments(argument.fields, all);
        all.push_back(&argument);
    }
}

/// What gives the variant on top of the kernel's own options.
std::string options_line(const KernelConfig& kernel, const Variant& variant) {
    std::vector<std::string> notes;
    std::vector<std::string> others = split_math_flags(variant.options).others;
    for (const std::string& fixed : fixed_options(kernel, notes)) {
        if (const auto found = std::ranges::find(others, fixed); found != others.end()) others.erase(found);
    }
    std::vector<std::string> words;
    for (const std::string& option : shortest_options(variant.flags)) words.push_back('-' + option);
    std::ranges::transform(others, std::back_inserter(words), nvcc_spelling);
    const MathFlags given = variant_of(kernel, {join(words, " ")}, notes).flags;
    for (const MathFlag& flag : math_flags) {
        if (given.*flag.member != variant.flags.*flag.member)
            words.push_back(fmt::format("-{}={}", flag.option, variant.flags.*flag.member));
    }
    return join(words, " ");
}

}  // namespace

std::optional<InputRange> stated_range(const Argument& argument, const Scope& scope) {
    if (argument.range.empty()) return std::nullopt;
    const std::string what = fmt::format("'range' of '{}'", argument.name.value);
    const InputRange range{.low = number_of(argument.range[0], scope, what),
                           .high = number_of(argument.range[1], scope, what),
                           .is_stated = true};
    const std::string ends = fmt::format("[{}, {}]", to_string(range.low), to_string(range.high));
    if (!(range.low <= range.high))
        throw InputError(argument.range[0].position(),
                         fmt::format("{} must be two numbers with the lower first, not {}", what, ends));
    for (const Argument& typed : argument.members.empty() ? std::span(&argument, 1) : argument.members) {
        const ElementType type = type_of(typed, scope).element;
        if (&typed != &argument && (!traits(type).is_float || !typed.range.empty())) continue;
        if (first_value_from(range.low, type) > std::min(range.high, range_of(type).highest) ||
            range.high < range_of(type).lowest)
            throw InputError(argument.range[0].position(), fmt::format("{} is {}, which holds no finite {}",
                                                                       what, ends, traits(type).name));
    }
    return range;
}

std::string exact_text(long double value) {
    if (value == 0 && std::signbit(value)) return "-0.0";
    const bool is_whole = value == std::floor(value) && std::fabs(value) <= 0x1p64L;
    return is_whole || std::isinf(value) ? to_string(value) : fmt::format("{:a}", static_cast<double>(value));
}

/// A copy of the kernel's table, whose scalars and references can be set.
struct OpenCase::Kernel {
    Kernel(const Config& whole, KernelConfig kernel)
        : config(whole), table(std::move(kernel)), inputs(whole, notes) {
        collect_arguments(table.arguments, arguments);
        std::ranges::copy_if(
            table.references, std::back_inserter(lasting_references),
            [](const ReferenceConfig& each) { return each.form != ReferenceConfig::Form::file; });
    }

    const Config& config;
    KernelConfig table;
    std::vector<Argument*> arguments;                 // with the fields of structs that are passed by value
    std::vector<ReferenceConfig> lasting_references;  // a file is of the old inputs
    std::vector<std::string> notes;
    InputCache inputs;
};

std::vector<OpenCase> OpenCase::all_of(const Config& config, std::span<const Case* const> cases) {
    const auto kernel = std::make_shared<Kernel>(
        config, *std::ranges::find(config.kernels, cases.front()->kernel->name,
                                   [](const KernelConfig& each) { return each.name.value; }));
    std::vector<OpenCase> opened;
    for_each_axis_point(kernel->table, [&](const AxisPoint& point) {
        opened.push_back(OpenCase(kernel, point, *cases[opened.size()]));
    });
    return opened;
}

OpenCase::OpenCase(std::shared_ptr<Kernel> kernel, AxisPoint point, const Case& planned)
    : kernel_(std::move(kernel)), point_(std::move(point)), planned_(&planned) {
    CaseSource source{kernel_->config, kernel_->table, point_, kernel_->inputs};
    Case again{.kernel = planned.kernel};
    plan_scalars(source, again);
    plan_buffers(source, again);
    for (const Argument* argument : kernel_->arguments) {
        if (argument->is_scalar()) add_scalar(source, *argument);
        if ((argument->is_buffer() || !argument->shape.empty()) && is_input(argument->role))
            add_views(source, *argument);
    }
    for (const ReferenceConfig& reference : kernel_->lasting_references) {
        if (reference.form != ReferenceConfig::Form::formula) continue;
        const Output& output = *std::ranges::find(planned.outputs, reference.output.value, &View::name);
        formulas_.emplace(output.name, Formula{*reference.formula, scope_as_the_kernel_sees(source),
                                               output.type, output.shape});
    }
    require_fixed_memory();
}

void OpenCase::add_views(const CaseSource& source, const Argument& argument) {
    for (const Argument& part : argument.members.empty() ? std::span(&argument, 1) : argument.members) {
        FreeView view{*std::ranges::find(source.views, part.name.value, &View::name)};
        if (&part != &argument && argument.is_buffer()) fields_[view.buffer].push_back(view);
        view.range = stated_range(part, source.scope);
        if (!traits(view.type).is_float && !view.range) continue;
        if (!view.range) view.range = stated_range(argument, source.scope);
        const auto drawn = drawn_range(source, argument.init.empty() ? part : argument, view.type);
        if (!view.range) view.range = drawn;
        if (drawn && view.range->low > 0) view.range->is_logarithmic = drawn->is_logarithmic;

        const auto is_stated = [](const FreeView& each) { return each.range && each.range->is_stated; };
        if (is_stated(view))
            std::erase_if(views_, [&](const FreeView& other) {
                return !is_stated(other) && share_memory(view, other);
            });
        if (std::ranges::none_of(views_, [&](const FreeView& other) { return share_memory(view, other); }))
            views_.push_back(std::move(view));
    }
}

void OpenCase::add_scalar(const CaseSource& source, const Argument& argument) {
    const auto range = stated_range(argument, source.scope);
    if (!range) return;
    if (std::ranges::count(source.stepping_scalars, &argument) > 0)
        throw InputError(
            argument.range[0].position(),
            fmt::format("'{}' depends on 'step', so a search cannot give it one value", argument.name.value));
    FreeScalar& scalar = scalars_.emplace_back(
        FreeScalar{argument.name.value, type_of(argument, source.scope).element, *range});
    for (const Expression& lane : argument.value) {
        std::array<std::byte, 8> bytes{};
        encode_scalar(lane, source.scope, scalar.type, std::span(bytes).first(traits(scalar.type).bytes));
        scalar.values.push_back(load_element(scalar.type, bytes.data()));
    }
}

/// A search keeps its buffers from one try to the next, and varies only those that are free.
void OpenCase::require_fixed_memory() const {
    std::vector<std::string> moving;  // the scalars with a range, and those that follow from them
    for (const Argument* argument : kernel_->arguments) {
        const bool follows = std::ranges::any_of(moving, [&](const std::string& name) {
            return std::ranges::any_of(argument->value,
                                       [&](const Expression& lane) { return lane.reads(name); });
        });
        if (argument->is_scalar() && (follows || !argument->range.empty()) &&
            !point_.scope.contains(argument->name.value))
            moving.push_back(argument->name.value);
    }
    const auto check = [&](const Argument& argument) {
        std::vector<Expression> fixed = argument.shape;
        for (const auto* part : {&argument.leading_dimension, &argument.offset})
            if (*part) fixed.push_back(**part);
        for (const auto* list : {&argument.range, &argument.init, &argument.values}) {
            if (list == &argument.range || std::ranges::count(views_, argument.name.value, &View::name) == 0)
                fixed.insert(fixed.end(), list->begin(), list->end());
        }
        for (const Expression& expression : fixed) {
            for (const std::string& name : moving) {
                if (expression.reads(name))
                    throw InputError(
                        expression.position(),
                        fmt::format("'{}' depends on '{}', which a search varies; give it a param of its own",
                                    argument.name.value, name));
            }
        }
    };
    for (const Argument* argument : kernel_->arguments) {
        check(*argument);
        std::ranges::for_each(argument->members, check);
    }
}

const Formula* OpenCase::formula(const std::string& output) const {
    const auto found = formulas_.find(output);
    return found == formulas_.end() ? nullptr : &found->second;
}

Case OpenCase::plan_again(std::span<const long double> scalars,
                          std::vector<ReferenceConfig> references) const {
    for (Argument* argument : kernel_->arguments) {
        if (!argument->is_scalar() || argument->range.empty()) continue;
        for (Expression& lane : argument->value) {
            lane = Expression::parse(exact_text(scalars.front()), argument->range[0].position());
            scalars = scalars.subspan(1);
        }
    }
    kernel_->table.references = std::move(references);
    CaseSource source{kernel_->config, kernel_->table, point_, kernel_->inputs};
    Case changed{.kernel = planned_->kernel, .name = planned_->name, .axes = planned_->axes};
    for (const auto step : {plan_scalars, plan_buffers, plan_references, plan_workload})
        step(source, changed);
    for (std::size_t output = 0; output < changed.outputs.size(); ++output)
        changed.outputs[output].tolerance = planned_->outputs[output].tolerance;
    return changed;
}

Case OpenCase::with_scalars(std::span<const long double> values) const {
    return scalars_.empty() ? *planned_ : plan_again(values, kernel_->lasting_references);
}

Case OpenCase::with_true_values(std::span<const long double> scalars) const {
    std::vector<ReferenceConfig> references = kernel_->lasting_references;
    const auto names_no_output = [](const ReferenceConfig& each) { return each.output.value.empty(); };
    const auto is_beyond_promote = [](const Output& output) {
        return traits(output.type).is_float && output.type != ElementType::f32;
    };
    std::size_t bytes = 0;
    for (const DeviceBuffer& buffer : planned_->workload.buffers) bytes += buffer.bytes;
    const bool is_given = kernel_->table.compiler == Compiler::ptx;
    const bool takes_shadow = bytes <= most_bytes_to_shadow &&
                              (is_given || std::ranges::any_of(planned_->outputs, is_beyond_promote));
    if ((is_given && !takes_shadow) || std::ranges::any_of(references, names_no_output))
        return with_scalars(scalars);
    references.push_back(
        {.form = takes_shadow ? ReferenceConfig::Form::shadow : ReferenceConfig::Form::promote});
    try {
        return plan_again(scalars, std::move(references));
    } catch (const InputError&) {
        return with_scalars(scalars);
    }
}

CaseEdits OpenCase::edits(std::span<const long double> scalars, const std::vector<Variant>& variants) const {
    CaseEdits edits{kernel_->table.name.value, point_.params, point_.defines};
    for (const Variant& variant : variants) edits.variants.push_back(options_line(kernel_->table, variant));
    for (const auto& [name, init] : point_.varying_inits) edits.arguments[name].init = init;
    for (const FreeScalar& scalar : scalars_) {
        std::ranges::transform(scalars.first(scalar.values.size()),
                               std::back_inserter(edits.arguments[scalar.name].value), exact_text);
        scalars = scalars.subspan(scalar.values.size());
    }
    return edits;
}

std::vector<View> OpenCase::parts_of(std::size_t buffer) const {
    if (const auto fields = fields_.find(buffer); fields != fields_.end()) return fields->second;
    const Buffer& whole = planned_->buffers[buffer];
    return {{whole.name, buffer, whole.type, whole.shape}};
}

}  // namespace flagsweep
