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
    const u64 instructions = run_steps(options, console, {});
    read_back_symbols();
    return {instructions, notes()};
}

std::vector<std::shared_ptr<const Kernel>> LoadedProgram::traced_kernels(
    trace::Instrumentation& tracing) const {
    std::map<const Kernel*, std::shared_ptr<const Kernel>> twins{{nullptr, nullptr}};
    std::vector<std::shared_ptr<const Kernel>> traced;
    for (std::size_t index = 0; index < kernels_.size(); ++index) {
        const auto [twin, is_new] = twins.try_emplace(kernels_[index]);
        if (is_new)
            twin->second = modules_[workload_.launches[index].module]->traced(*kernels_[index], tracing);
        traced.push_back(twin->second);
    }
    return traced;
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

Environment LoadedProgram::environment_for(std::size_t launch, const RunOptions& options, Console& console,
                                           const Observers& observers) const {
    Environment environment =
        make_environment(observers.kernels.empty() ? *kernels_[launch] : *observers.kernels[launch],
                         workload_.launches[launch]);
    environment.regions = regions_;
    environment.console = &console;
    environment.hazards = observers.hazards;
    environment.tracer = observers.tracer;
    environment.allowance = observers.allowance;
    environment.poison = options.guard;
    return environment;
}

u64 LoadedProgram::run_steps(const RunOptions& options, Console& console, const Observers& observers) {
    const Deadline deadline(options.timeout_s * static_cast<double>(kernels_.size()));
    std::vector<std::unique_ptr<Grid>> grids(kernels_.size());
    const Order order(options.order_seed);

    u64 instructions = 0;
    for (u64 step = 0; step < workload_.steps; ++step) {
        for (std::size_t index = 0; index < grids.size(); ++index) {
            position_ = {step, index};
            if (const auto& wanted = workload_.launches[index].copy) {
                copy(*wanted, observers.tracer);
                continue;
            }
            if (!grids[index])
                grids[index] = std::make_unique<Grid>(environment_for(index, options, console, observers));
            set_parameters(workload_.launches[index], *kernels_[index], step);
            instructions += grids[index]->run(order.within(step).within(index), options.timeout_s);
        }
        swap_buffers();
        deadline.check_pace(static_cast<double>(step + 1) / static_cast<double>(workload_.steps));
    }
    return instructions;
}

void LoadedProgram::run_alone(std::size_t launch, const RunOptions& options, Console& console,
                              const Observers& observers) {
    set_parameters(workload_.launches[launch], *kernels_[launch], 0);
    Grid(environment_for(launch, options, console, observers))
        .run(Order(options.order_seed), options.timeout_s);
}

void LoadedProgram::swap_buffers() {
    for (const auto& [first, second] : workload_.swaps) buffers_.exchange(first, second);
}

void LoadedProgram::copy(const Copy& wanted, trace::Tracer* tracer) {
    const u64 from = region_for(wanted.from);
    const auto fill = [&](u64 to) {
        for (std::size_t row = 0; row < wanted.rows; ++row) {
            const u64 source = wanted.from_offset + row * wanted.from_pitch;
            const u64 target = wanted.to_offset + row * wanted.to_pitch;
            std::memmove(regions_[to]->data + target, regions_[from]->data + source, wanted.bytes);
            if (tracer != nullptr) tracer->copy(from, source, to, target, wanted.bytes);
        }
        regions_[to]->mark_written();
    };
    for (const auto& [module, region] : bindings_[wanted.to]) fill(region);
    if (bindings_[wanted.to].empty()) fill(buffers_.region_index(wanted.to));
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
