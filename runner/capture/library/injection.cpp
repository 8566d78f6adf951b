#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "capture/library/watcher.hpp"

// The driver loads this library into the program, because CUDA_INJECTION64_PATH names it.
namespace flagsweep::capture {
namespace {

/// Never destroyed: the program may call the driver until its very end.
Watcher* watcher = nullptr;
pid_t watched_process = 0;
std::array<CallKind, CUPTI_DRIVER_TRACE_CBID_SIZE> call_kinds{};

/// Nothing that goes wrong here may take the program down.
template <typename Action>
void guarded(const Action& action) {
    try {
        action();
    } catch (const std::exception& error) {
        std::fprintf(stderr, "flagsweep: cannot record: %s\n", error.what());
    }
}

void CUPTIAPI on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) {
    thread_local bool is_inside = false;
    guarded([&] {
        if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
            if (id != CUPTI_CBID_RESOURCE_MODULE_LOADED) return watcher->on_context_end();
            const auto& module = *static_cast<const CUpti_ModuleResourceData*>(
                static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor);
            return watcher->on_module({module.pCubin, module.cubinSize});
        }
        if (std::exchange(is_inside, true)) return;
        guarded([&] { watcher->on_call(call_kinds[id], *static_cast<const CUpti_CallbackData*>(data)); });
        is_inside = false;
    });
}

void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
    *bytes = std::size_t{4} << 20;
    *buffer = static_cast<std::uint8_t*>(std::malloc(*bytes));
    *most_records = 0;
}

void CUPTIAPI take_times(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                         std::size_t /*bytes*/, std::size_t filled) {
    for (CUpti_Activity* record = nullptr;
         api().cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS;) {
        // Later versions of the record start with the same members.
        const auto& kernel = *reinterpret_cast<const CUpti_ActivityKernel9*>(record);
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && kernel.name != nullptr &&
            kernel.end > kernel.start)
            watcher->add_time(kernel.name, kernel.end - kernel.start);
    }
    std::free(buffer);
}

void at_exit() {
    if (getpid() != watched_process) return;
    api().cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    guarded([] { watcher->write_census(); });
}

void start(const std::filesystem::path& folder) {
    const int claim = open((folder / census_file).c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0644);
    if (claim < 0) return Store(folder, 0).write(other_process_file, "");
    close(claim);
    std::ostringstream bytes;
    bytes << std::ifstream(folder / request_file, std::ios::binary).rdbuf();
    auto request = wire::Reader(bytes.str()).get<Request>();
    open_api(request.cupti);
    watcher = new Watcher(folder, std::move(request));
    watched_process = getpid();

    CUpti_SubscriberHandle subscriber = nullptr;
    if (const CUptiResult result = api().cuptiSubscribe(&subscriber, on_callback, nullptr);
        result != CUPTI_SUCCESS) {
        watcher->note("CUPTI refused with error " + std::to_string(result) +
                      "; no profiler or debugger can run beside record");
        return watcher->write_census();
    }
    for (CUpti_CallbackId id = 1; id < call_kinds.size(); ++id) {
        const char* name = nullptr;
        if (api().cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS) continue;
        call_kinds[id] = kind_of_call(name);
        if (call_kinds[id] != CallKind::ignored)
            api().cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    for (const CUpti_CallbackId id :
         {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING})
        api().cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
    api().cuptiActivityRegisterCallbacks(lend_buffer, take_times);
    api().cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    watcher->write_census();
    std::atexit(at_exit);
}

}  // namespace
}  // namespace flagsweep::capture

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
    using namespace flagsweep::capture;
    if (const char* folder = std::getenv(folder_variable)) guarded([&] { start(folder); });
    return 1;
}
