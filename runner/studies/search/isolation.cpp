#include "studies/search/isolation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ptx/parser.hpp"
#include "studies/search/formula_code.hpp"
#include "studies/search/slices.hpp"

namespace flagsweep::search {
namespace {

class IsolationCheck {
public:
    explicit IsolationCheck(const Contest& contest)
        : contest_(contest),
          space_(contest.space),
          workload_(space_.planned.workload),
          lane_bytes_(workload_.buffers.size()) {
        for (u32 slot = 0; slot < contest.lanes.slots.size(); ++slot) {
            const View& view = space_.views[contest.lanes.slots[slot]];
            if (slot < contest.lanes.inputs)
                lane_bytes_[view.buffer] += traits(view.type).bytes;
            else
                output_bytes_ = std::min(output_bytes_, traits(view.type).bytes);
        }
        for (std::size_t buffer = 0; buffer < workload_.buffers.size(); ++buffer)
            contents_.push_back(contents_of(buffer));
    }

    Isolation check() {
        found_.is_plain = workload_.launches.size() == 1 && workload_.steps == 1;
        check_program(contest_.program);
        if (contest_.baseline != nullptr) check_program(*contest_.baseline);
        for (const u32 view : contest_.lanes.outputs())
            if (contest_.baseline == nullptr) check_reference(contest_.output(view));
        return found_;
    }

private:
    void doubt(std::string why) {
        if (found_.doubt.empty()) found_.doubt = std::move(why);
    }

    bool is_searched(std::size_t buffer) const {
        return std::ranges::count(std::span(space_.views).first(space_.inputs), buffer, &View::buffer) > 0;
    }

    bool has_one_value(std::size_t buffer) const {
        const std::vector<std::byte>& bytes = space_.start[buffer];
        const auto size = static_cast<std::ptrdiff_t>(traits(workload_.buffers[buffer].type).bytes);
        return bytes.empty() || std::equal(bytes.begin() + size, bytes.end(), bytes.begin());
    }

    Holds contents_of(std::size_t buffer) const {
        if (is_searched(buffer) || workload_.buffers[buffer].role != Role::in ||
            is_restored(workload_, buffer))
            return Holds::varying_values;
        return has_one_value(buffer) ? Holds::one_value : Holds::fixed_values;
    }

    /// A stored value holds outputs of so many `lanes`, and follows from `count` loads of `bytes` each.
    void check_read(std::size_t buffer, std::size_t count, std::size_t bytes, std::size_t lanes) {
        const bool is_too_much =
            is_searched(buffer) ? (count - 1) * bytes >= lanes * lane_bytes_[buffer] : !has_one_value(buffer);
        if (is_too_much)
            doubt(fmt::format("an element may read more of '{}' than the inputs that were varied for it",
                              space_.planned.buffers[buffer].name));
        found_.is_plain &= lanes == 1 && count * bytes == lane_bytes_[buffer];
        if (std::ranges::count(followed_, buffer) == 0) followed_.push_back(buffer);
    }

    /// The parts of a vector, and the turns of an unrolled loop, must be copies of one lane's code.
    void check_copies(const std::vector<StoredValue>& values, std::size_t buffer) {
        using Arithmetic = std::set<std::string>;
        std::map<std::vector<std::size_t>, Arithmetic> by_branches;
        std::set<Arithmetic> kinds;
        for (const StoredValue& value : values) {
            by_branches[value.index_branches].insert(value.slice.arithmetic.begin(),
                                                     value.slice.arithmetic.end());
            kinds.insert(value.slice.arithmetic);
        }
        const std::size_t outputs =
            std::ranges::count(std::span(contest_.lanes.slots).subspan(contest_.lanes.inputs), buffer,
                               [&](u32 view) { return space_.views[view].buffer; });
        const auto is_unlike = [&](const auto& entry) { return entry.second != by_branches.begin()->second; };
        if (std::ranges::any_of(by_branches, is_unlike) ||
            (kinds.size() > std::max<std::size_t>(outputs, 1) &&
             std::ranges::none_of(values, &StoredValue::is_conditional)))
            doubt("the kernel has other code for some elements");
    }

    void check_values(const std::vector<StoredValue>& values, std::size_t into) {
        for (const StoredValue& value : values) {
            if (value.slice.is_opaque)
                doubt(
                    "an element may depend on what other threads compute, or on code that cannot be "
                    "followed");
            if (value.slice.reads_index) doubt("an element may depend on its own position");
            for (const auto& [buffer, loads] : value.slice.loads)
                check_read(buffer, value.slice.has_strangers ? 1 : loads.size(), loads.begin()->second,
                           std::max<std::size_t>(value.bytes / output_bytes_, 1));
            found_.is_plain &= values.size() == 1 && !value.is_conditional && !value.slice.has_strangers;
        }
        check_copies(values, into);
    }

    void check_program(const Program& program) {
        std::vector<ptx::Module> codes;
        try {
            for (const Module& module : program.modules) codes.push_back(ptx::parse(module.ptx));
        } catch (const ptx::ParseError& error) {
            return doubt(fmt::format("the kernel's code cannot be read ({})", error.what()));
        }
        followed_.clear();
        for (const u32 view : contest_.lanes.outputs())
            if (std::ranges::count(followed_, space_.views[view].buffer) == 0)
                followed_.push_back(space_.views[view].buffer);
        // NOLINTNEXTLINE(modernize-loop-convert): it grows on the way
        for (std::size_t next = 0; next < followed_.size(); ++next) {
            const std::size_t buffer = followed_[next];
            for (const auto& [first, second] : workload_.swaps)
                if (buffer == first || buffer == second) check_read(first + second - buffer, 1, 1, 1);
            for (const Launch& launch : workload_.launches) {
                if (!launch.copy)
                    check_values(values_stored(codes[launch.module], program.modules[launch.module],
                                               workload_, launch, contents_, buffer),
                                 buffer);
                else if (launch.copy->to == buffer)
                    check_read(launch.copy->from, 1, 1, 1);
            }
        }
    }

    void check_reference(const Output& output) {
        if (!output.is_judged_independently()) return;
        const Formula* formula = space_.open.formula(output.name);
        found_.is_plain &= formula != nullptr && is_element_wise(*formula, output, space_.planned);
        if (formula != nullptr && formula->expression.reads("i"))
            doubt("the reference depends on an element's position");
        const auto inputs = std::span(contest_.lanes.slots).first(contest_.lanes.inputs);
        for (const View& read : output.reference->reads) {
            const bool is_varied =
                std::ranges::any_of(inputs, [&](u32 view) { return space_.views[view].name == read.name; });
            if (!is_varied && (is_searched(read.buffer) || !has_one_value(read.buffer)))
                doubt(fmt::format("the reference reads '{}' too", read.name));
        }
    }

    const Contest& contest_;
    const Space& space_;
    const Workload& workload_;
    std::vector<std::size_t> lane_bytes_;  // by buffer: a lane's inputs in it
    std::size_t output_bytes_ = SIZE_MAX;  // of the smallest output element
    std::vector<Holds> contents_;
    std::vector<std::size_t> followed_;  // the outputs' buffers, and those that they are computed from
    Isolation found_;
};

}  // namespace

Isolation isolation_of(const Contest& contest) { return IsolationCheck(contest).check(); }

}  // namespace flagsweep::search
