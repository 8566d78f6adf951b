#include "sweep/device.hpp"

#include <fmt/core.h>

#include "model/errors.hpp"
#include "process/parallel.hpp"
#include "process/wire_model.hpp"
#include "sweep/device_worker.hpp"

namespace flagsweep {
namespace {

/// For all that is not a kernel: making a context, loading a library, copying gigabytes.
constexpr double housekeeping_s = 120;

/// A worker that cannot even start is no variant's fault.
wire::Reader answer_at_start(Worker& worker) {
    try {
        return worker.answer(housekeeping_s);
    } catch (const VariantFailure& failure) {
        throw MachineError(fmt::format("cannot open the device: {}", failure.what()));
    }
}

/// The driver prints a failed `assert`, and tells its caller only that there was one.
std::string failed_assertion(const std::string& printed) {
    const std::size_t found = printed.find("Assertion `");
    if (found == std::string::npos) return "";
    const std::size_t start = printed.rfind('\n', found) + 1;
    return ": " + printed.substr(start, printed.find('\n', found) - start);
}

}  // namespace

Device::Device(std::string backend, double timeout_s) : backend_(std::move(backend)), timeout_s_(timeout_s) {
    start_worker();
}

void Device::start_worker() {
    worker_.emplace(std::vector<std::string>{device_worker_command, backend_, std::to_string(thread_count())},
                    "device's worker", Status::crash);
    worker_->ask(wire::pack(DeviceRequest::describe));
    worker_->ask(wire::pack(DeviceRequest::open));
    info_ = answer_at_start(*worker_).get<DeviceInfo>();
    opening_ = true;
}

wire::Reader Device::call(const std::string& request, int attachment) {
    if (!worker_) start_worker();
    if (std::exchange(opening_, false)) answer_at_start(*worker_);
    // Back ends keep each launch's deadline themselves; this one is for a worker that is stuck.
    const auto launches = static_cast<double>(setup_.workload.steps * setup_.workload.launches.size());
    worker_->ask(request, attachment);
    try {
        return worker_->answer(timeout_s_ * launches + housekeeping_s);
    } catch (const VariantFailure& failure) {
        // After a fault, every later call in that process fails; after a timeout, the kernel still runs.
        if (failure.status() != Status::crash && failure.status() != Status::timeout) throw;
        last_words_ = worker_->take_output();
        worker_.reset();
        uploaded_ = false;
        throw VariantFailure(failure.status(),
                             failure.what() + (is_emulated() ? "" : failed_assertion(last_words_)));
    }
}

void Device::use(DeviceSetup setup) {
    setup_ = std::move(setup);
    uploaded_ = false;
    // An empty workload frees the last one now, so that two are never held together.
    if (setup_.workload.buffers.empty() && worker_ && uploads_ > 0) upload();
}

void Device::upload() {
    if (uploaded_) return;
    for (const auto& input : setup_.inputs)
        call(wire::pack(DeviceRequest::attach_input), input->descriptor());
    call(wire::pack(DeviceRequest::load_workload, setup_.workload));
    uploaded_ = true;
    ++uploads_;
    unused_.clear();
}

Digest Device::fingerprint(std::size_t buffer) {
    return call(wire::pack(DeviceRequest::fingerprint, buffer)).get<Digest>();
}

MappedMemory Device::read(std::size_t buffer) {
    MappedMemory bytes(setup_.workload.buffers[buffer].bytes, Sharing::with_workers);
    call(wire::pack(DeviceRequest::read, buffer), bytes.descriptor());
    return bytes;
}

std::string Device::take_output() {
    return std::exchange(last_words_, {}) + (worker_ ? worker_->take_output() : "");
}

Device::Loaded::Loaded(Device& device, const Program& program)
    : device_(device), request_(wire::pack(DeviceRequest::load_program, program)) {}

Device::Loaded::Loaded(Device& device, const DeviceBlasCall& call)
    : device_(device), request_(wire::pack(DeviceRequest::load_library, call)) {}

Device::Loaded::~Loaded() {
    // Left for the next load, since a call can fail and a destructor must not.
    if (upload_ != 0 && upload_ == device_.uploads_) device_.unused_.push_back(id_);
}

ProgramId Device::Loaded::id() {
    device_.upload();
    if (upload_ == device_.uploads_) return id_;
    for (const ProgramId unused : std::exchange(device_.unused_, {}))
        device_.call(wire::pack(DeviceRequest::unload, unused));
    id_ = device_.call(request_).get<ProgramId>();
    upload_ = device_.uploads_;
    return id_;
}

RunReport Device::Loaded::run(RunOptions options) {
    options.timeout_s = device_.timeout_s_;
    return device_.call(wire::pack(DeviceRequest::run, id(), options)).get<RunReport>();
}

std::optional<double> Device::Loaded::time(bool cold_l2) {
    return device_.call(wire::pack(DeviceRequest::time, id(), cold_l2)).get<std::optional<double>>();
}

}  // namespace flagsweep
