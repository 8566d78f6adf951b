#include "capture/library/watcher.hpp"

#include <algorithm>

namespace flagsweep::capture {
namespace {

const std::byte* packed_parameters(void** extra) {
    for (; extra != nullptr && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) return static_cast<const std::byte*>(extra[1]);
    }
    return nullptr;
}

}  // namespace

Watcher::Kernel& Watcher::kernel_named(std::string_view name) {
    const auto found = kernels_.find(name);
    return found != kernels_.end() ? found->second : kernels_[std::string(name)];
}

void Watcher::with_take(const std::function<void(TakeMaker&)>& action) {
    if (!maker_ || !maker_->take().obstacle.empty()) return;
    try {
        // Waiting for the device would break the graph.
        if (graphs_being_captured_ > 0) throw std::runtime_error("it is launched in a CUDA graph");
        action(*maker_);
    } catch (const std::exception& error) {
        maker_->take().obstacle = error.what();
    }
}

Step Watcher::step_of(const CUpti_CallbackData& call, std::vector<std::uint64_t>& variables) {
    const LaunchCall given = launch_in(call);
    if (given.obstacle != nullptr) throw std::runtime_error(given.obstacle);
    wait_for_device();
    // The runtime passes a CUkernel, and others a CUfunction.
    CUfunction function = nullptr;
    if (api().cuKernelGetFunction(&function, reinterpret_cast<CUkernel>(given.function)) != CUDA_SUCCESS)
        function = given.function;
    const Modules::Loaded& module = modules_.of(function, call.symbolName, space_, store_);
    variables = module.variables;
    Step step{{.entry = call.symbolName,
               .grid = given.grid,
               .block = given.block,
               .dynamic_shared_bytes = given.shared_bytes},
              module.file};
    std::size_t offset = 0;
    std::size_t bytes = 0;
    for (std::size_t index = 0; api().cuFuncGetParamInfo(function, index, &offset, &bytes) == CUDA_SUCCESS;
         ++index) {
        const std::byte* start = given.parameters != nullptr
                                     ? static_cast<const std::byte*>(given.parameters[index])
                                     : packed_parameters(given.extra) + offset;
        step.launch.parameters.push_back({.bytes = {start, start + bytes}});
    }
    return step;
}

void Watcher::before_launch(const CUpti_CallbackData& call) {
    const char* name = call.symbolName != nullptr ? call.symbolName : "";
    Kernel& kernel = kernel_named(name);
    const std::uint64_t own_count = ++kernel.launches;
    if (++launches_ == request_.first) maker_.emplace(space_, store_, 0);
    if (request_.first == 0) {
        if (!kernel.is_wanted)
            kernel.is_wanted = request_.kernels.empty() ||
                               std::ranges::any_of(request_.kernels, [&](const std::string& wanted) {
                                   return is_named(name, wanted);
                               });
        if (*kernel.is_wanted && std::ranges::count(request_.launches, own_count) > 0 &&
            !is_library_kernel(name))
            maker_.emplace(space_, store_, own_count);
    }
    if (!maker_) return;
    mutex_.lock();
    is_in_launch_ = true;
    with_take([&](TakeMaker& maker) {
        std::vector<std::uint64_t> variables;
        Step step = step_of(call, variables);
        maker.add_launch(std::move(step), variables);
    });
    if (maker_->take().steps.empty()) maker_->take().steps.push_back({{.entry = name}});
}

void Watcher::after_launch(bool started) {
    if (!std::exchange(is_in_launch_, false)) return;
    mutex_.unlock();
    if (!started) with_take([](TakeMaker&) { throw std::runtime_error("the program's own launch failed"); });
    if (launches_ < request_.last) return;
    with_take(&TakeMaker::finish);
    const Take take = std::move(maker_->take());
    maker_.reset();
    store_.write(take_prefix + std::to_string(takes_++), wire::pack(take));
    write_census();
}

void Watcher::on_call(CallKind kind, const CUpti_CallbackData& call) {
    const std::lock_guard lock(mutex_);
    if (call.callbackSite == CUPTI_API_ENTER) {
        if (kind == CallKind::launch) before_launch(call);
        if (kind != CallKind::release) return;
        with_take([&](TakeMaker& maker) { maker.let_go(address_released_in(call)); });
        return space_.remove(address_released_in(call));
    }
    const bool succeeded = *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS;
    if (kind == CallKind::launch) after_launch(succeeded);
    if (kind == CallKind::graph_end) graphs_being_captured_ = std::max(graphs_being_captured_ - 1, 0);
    if (!succeeded) return;
    if (kind == CallKind::graph_start) ++graphs_being_captured_;
    // A graph's allocation has no memory behind it until the graph runs.
    if (kind == CallKind::allocation && graphs_being_captured_ == 0) space_.add(allocation_in(call));
    if (kind == CallKind::graph_launch) {
        note("the program launches CUDA graphs, and the kernels inside them are not recorded");
        with_take([](TakeMaker&) { throw std::runtime_error("it holds the launch of a CUDA graph"); });
    }
    if (kind != CallKind::transfer) return;
    with_take([&](TakeMaker& maker) {
        const std::optional<Transfer> transfer = transfer_in(call);
        if (!transfer)
            throw std::runtime_error(std::string("it holds a call of ") + call.functionName +
                                     ", which is not followed");
        maker.add_transfer(*transfer);
    });
}

void Watcher::on_module(std::string_view cubin) {
    const std::lock_guard lock(mutex_);
    modules_.add_cubin(cubin);
}

void Watcher::on_context_end() {
    const std::lock_guard lock(mutex_);
    with_take([](TakeMaker&) { throw std::runtime_error("the program closes the GPU during it"); });
    modules_.forget_handles();
}

void Watcher::add_time(const char* kernel, std::uint64_t nanoseconds) {
    const std::lock_guard lock(times_mutex_);
    const auto found = nanoseconds_.find(std::string_view(kernel));
    (found != nanoseconds_.end() ? found->second : nanoseconds_[kernel]) += nanoseconds;
}

void Watcher::note(const std::string& text) {
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(notes_, text) == 0) notes_.push_back(text);
}

void Watcher::write_census() {
    const std::scoped_lock lock(mutex_, times_mutex_);
    Census census{.launches = launches_, .notes = notes_};
    for (const auto& [name, kernel] : kernels_) census.kernels[name].launches = kernel.launches;
    for (const auto& [name, nanoseconds] : nanoseconds_) census.kernels[name].nanoseconds = nanoseconds;
    store_.write(census_file, wire::pack(census));
}

}  // namespace flagsweep::capture
