#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "backend/emulator/hazards/access_history.hpp"
#include "backend/emulator/machine/context.hpp"
#include "model/trace.hpp"

namespace flagsweep::emulator {

/// The hazards of a run in words: one for each source line or pair of lines, and a few of each kind.
class Findings {
public:
    /// `describe` is called only for the first at its locations. `first` is the line to look at.
    template <typename Describe>
    void add(Hazard::Kind kind, const Kernel& kernel, int first, int second, Describe describe,
             bool is_proven = true) {
        const auto [entry, is_new] = by_locations_.try_emplace({kind, &kernel, first, second});
        if (is_new) {
            entry->second = finding_for(kind, kernel, first, second);
            if (findings_[entry->second].evidence.empty()) findings_[entry->second].evidence = describe();
        }
        ++findings_[entry->second].count;
        findings_[entry->second].is_proven |= is_proven;
    }

    /// Notes the buffer that an instruction reaches first.
    void add_use(const Context& context, const Op& op, const std::byte* place, BufferUse::Kind kind) {
        if (std::exchange(latest_use_, {&op, kind}) != std::pair(&op, kind))
            add_other_use(context, op, place, kind);
    }

    std::vector<Hazard> hazards() const;
    const std::vector<BufferUse>& uses() const { return uses_; }

private:
    struct Finding {
        Hazard::Kind kind;
        std::set<std::string> lines;
        SourcePosition position;
        std::string evidence;
        u64 count = 0;
        bool is_proven = false;
    };

    std::size_t finding_for(Hazard::Kind kind, const Kernel& kernel, int first, int second);
    void add_other_use(const Context& context, const Op& op, const std::byte* place, BufferUse::Kind kind);

    std::map<std::tuple<Hazard::Kind, const Kernel*, int, int>, std::size_t> by_locations_;
    std::vector<Finding> findings_;
    std::set<std::pair<const Op*, BufferUse::Kind>> used_;
    std::pair<const Op*, BufferUse::Kind> latest_use_;
    std::vector<BufferUse> uses_;
};

/// "byte 8 of shared 'tile'", for a host address that the lane has accessed.
std::string describe_place(Context& context, unsigned lane, const std::byte* place);

}  // namespace flagsweep::emulator
