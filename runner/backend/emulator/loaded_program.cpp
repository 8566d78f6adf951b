#include "backend/emulator/loaded_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "backend/emulator/execute/grid.hpp"
#include "backend/emulator/execute/launch.hpp"
#include "ptx/inspect.hpp"

namespace flagsweep::emulator {
namespace {

/// A module knows only the greatest need among its entries.
std::int64_t known_registers(const Program& program, const Workload& workload, const Launch& launch) {
    const bool is_alone =
        std::all_of(workload.launches.begin(), workload.launches.end(), [&](const Launch& other) {
            return other.copy || other.module != launch.module || other.entry == launch.entry;
        });
    return is_alone ? program.modules[launch.module].resources.registers : 0;
}

}  // namespace

LoadedProgram::LoadedProgram(const Program& program, const Workload& workload, Buffers& buffers)
    : workload_(workload), buffers_(buffers) {
    for (Region& region : buffers.regions()) regions_.push_back(&region);
    for (const Module& module : program.modules)
        modules_.push_back(std::make_unique<LoadedModule>(module, regions_));
    for (const Launch& launch : workload.launches) {
        kernels_.push_back(launch.copy ? nullptr : &modules_.at(launch.module)->kernel(launch.entry));
        if (!launch.copy) check_launch(*kernels_.back(), launch, known_registers(program, workload, launch));
    }
    for (const DeviceBuffer& buffer : workload.buffers) bindings_.push_back(bind(buffer));
    for (const auto& [first, second] : workload.swaps) {
        if (!bindings_.at(first).empty() || !bindings_.at(second).empty())
            throw VariantFailure(Status::launch_error, "a buffer that fills a symbol cannot be swapped");
    }
}

LoadedProgram::Bindings LoadedProgram::bind(const DeviceBuffer& buffer) const {
    Bindings bindings;
    if (buffer.symbol.empty()) return bindings;
    for (std::size_t module = 0; module < modules_.size(); ++module) {
        const auto region = modules_[module]->variable_region(buffer.symbol);
        if (!region) continue;
        if (regions_[*region]->bytes < buffer.bytes)
            throw VariantFailure(Status::launch_error,
                                 fmt::format("buffer '{}' has {} bytes, and symbol '{}' only {}", buffer.name,
                                             buffer.bytes, buffer.symbol, regions_[*region]->bytes));
        bindings[module] = *region;
    }
    if (bindings.empty())
        throw VariantFailure(Status::launch_error, "the program has no symbol '" + buffer.symbol + "'");
    return bindings;
}

RunReport LoadedProgram::run(const RunOptions& options, Console& console) {
    reset(options.poison);
    if (options.find_hazards) return find_hazards(options);
    const Deadline deadline(options.timeout_s * static_cast<double>(kernels_.size()));
    const u64 instructions = run_steps(options, console, nullptr, deadline);
    read_back_symbols();
    return {instructions, notes()};
}

RunReport LoadedProgram::find_hazards(const RunOptions& options) {
    HazardSearch search;
    Console console = Console::silent();
    RunReport report{.notes = notes()};
    const Deadline deadline(options.timeout_s);
    try {
        report.instructions = run_steps(options, console, &search, deadline);
        report.finished = !search.global.has_forgotten();
    } catch (const VariantFailure& failure) {
        if (failure.status() != Status::timeout || deadline.remaining_s() > 0) throw;
        report.finished = false;
    }
    read_back_symbols();
    report.hazards = search.findings.hazards();
    report.uses = search.findings.uses();
    return report;
}

void LoadedProgram::reset(u8 poison) {
    buffers_.reset(poison);
    for (std::size_t buffer = 0; buffer < bindings_.size(); ++buffer)
        relocate(workload_.buffers[buffer].pointers, buffers_.bytes(buffer).data(), 0);
    for (const auto& module : modules_) module->reset_variables();
    for (std::size_t buffer = 0; buffer < bindings_.size(); ++buffer)
        for (const auto& [module, region] : bindings_[buffer])
            std::copy_n(buffers_.bytes(buffer).data(), buffers_.bytes(buffer).size(), regions_[region]->data);
}

u64 LoadedProgram::run_steps(const RunOptions& options, Console& console, HazardSearch* search,
                             const Deadline& deadline) {
    std::vector<std::unique_ptr<Grid>> grids;
    for (std::size_t index = 0; index < kernels_.size(); ++index) {
        grids.emplace_back();
        if (kernels_[index] == nullptr) continue;
        Environment environment = make_environment(*kernels_[index], workload_.launches[index]);
        environment.regions = regions_;
        environment.console = &console;
        environment.hazards = search;
        environment.poison = options.poison;
        grids.back() = std::make_unique<Grid>(std::move(environment));
    }
    const Order order(options.order_seed);

    u64 instructions = 0;
    for (u64 step = 0; step < workload_.steps; ++step) {
        for (std::size_t index = 0; index < grids.size(); ++index) {
            if (const auto& wanted = workload_.launches[index].copy) {
                copy(*wanted);
                continue;
            }
            set_parameters(workload_.launches[index], *kernels_[index], step);
            const double limit_s = search != nullptr ? deadline.remaining_s() : options.timeout_s;
            if (limit_s <= 0) throw VariantFailure(Status::timeout, "no time is left for the next launch");
            instructions += grids[index]->run(order.within(step).within(index), limit_s);
        }
        for (const auto& [first, second] : workload_.swaps) buffers_.exchange(first, second);
        if (search == nullptr)
            deadline.check_pace(static_cast<double>(step + 1) / static_cast<double>(workload_.steps));
    }
    return instructions;
}

void LoadedProgram::copy(const Copy& wanted) {
    const std::byte* from = regions_[region_of(address_of(wanted.from, SIZE_MAX))]->data + wanted.from_offset;
    const auto fill = [&](Region& to) {
        for (std::size_t row = 0; row < wanted.rows; ++row)
            std::memmove(to.data + wanted.to_offset + row * wanted.to_pitch, from + row * wanted.from_pitch,
                         wanted.bytes);
        to.mark_written();
    };
    for (const auto& [module, region] : bindings_[wanted.to]) fill(*regions_[region]);
    if (bindings_[wanted.to].empty()) fill(*regions_[buffers_.region_index(wanted.to)]);
}

void LoadedProgram::relocate(const std::vector<Relocation>& pointers, std::byte* bytes,
                             std::size_t module) const {
    for (const Relocation& pointer : pointers) {
        const u64 address = address_of(pointer.buffer, module) + pointer.offset;
        std::memcpy(bytes + pointer.at, &address, sizeof address);
    }
}

void LoadedProgram::set_parameters(const Launch& launch, const Kernel& kernel, u64 step) {
    parameters_.assign(
        kernel.parameters.empty() ? 0 : kernel.parameters.back().offset + kernel.parameters.back().bytes,
        std::byte{0});
    for (std::size_t index = 0; index < launch.parameters.size(); ++index) {
        const Parameter& parameter = launch.parameters[index];
        std::byte* place = parameters_.data() + kernel.parameters[index].offset;
        std::ranges::copy(parameter.bytes_in(step), place);
        relocate(parameter.pointers, place, launch.module);
    }
    *regions_[parameter_region] = {"the kernel's parameters", parameters_.data(), parameters_.size(), false};
}

u64 LoadedProgram::address_of(std::size_t buffer, std::size_t module) const {
    const Bindings& bindings = bindings_.at(buffer);
    if (bindings.empty()) return region_start(buffers_.region_index(buffer));
    return region_start(bindings.contains(module) ? bindings.at(module) : bindings.rbegin()->second);
}

void LoadedProgram::read_back_symbols() {
    for (std::size_t buffer = 0; buffer < bindings_.size(); ++buffer) {
        if (bindings_[buffer].empty()) continue;
        const auto bytes = buffers_.bytes(buffer);
        std::copy_n(regions_[bindings_[buffer].rbegin()->second]->data, bytes.size(), bytes.data());
        regions_[buffers_.region_index(buffer)]->mark_written();
    }
}

std::vector<std::string> LoadedProgram::notes() const {
    std::set<std::string> notes;
    for (const Kernel* kernel : kernels_) {
        if (kernel == nullptr) continue;
        for (const auto& [remark, location] : kernel->notes) {
            const std::string place = ptx::describe_location(*kernel->module, location);
            notes.insert(place.empty() ? remark : fmt::format("{} ({})", remark, place));
        }
    }
    return {notes.begin(), notes.end()};
}

}  // namespace flagsweep::emulator
