#include "engine/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "base/parallel.hpp"
#include "base/phases.hpp"
#include "model/trace.hpp"
#include "model/wire_model.hpp"

namespace flagsweep {
namespace {

/// For all that is not a kernel: making a context, loading a library, copying gigabytes.
constexpr double housekeeping_s = 120;

/// The large one takes 15 ms to prepare.
constexpr std::size_t small_staging_bytes = std::size_t{2} << 20;
constexpr std::size_t large_staging_bytes = std::size_t{32} << 20;

/// A driver may need a moment to clear up after a killed process.
constexpr int opening_attempts = 3;

/// A worker that cannot even start is no variant's fault.
wire::Reader answer_at_start(Worker& worker) {
    const PhaseTimer timer(Phase::opening_device);
    try {
        return worker.answer(housekeeping_s);
    } catch (const VariantFailure& failure) {
        throw DeviceLost(fmt::format("cannot open the device: {}", failure.what()));
    } catch (const MachineError& error) {
        throw DeviceLost(error.what());
    }
}

/// After a fault, every later call in that process fails; after a timeout, the kernel still runs.
bool ruins_the_worker(const VariantFailure& failure) {
    return failure.status() == Status::crash || failure.status() == Status::timeout ||
           failure.fault() == Fault::machine;
}

/// The driver prints a failed `assert`, and tells its caller only that there was one.
std::string failed_assertion(const std::string& printed) {
    const std::size_t found = printed.find("Assertion `");
    if (found == std::string::npos) return "";
    const std::size_t start = printed.rfind('\n', found) + 1;
    return ": " + printed.substr(start, printed.find('\n', found) - start);
}

}  // namespace

Device::Device(std::string backend, double timeout_s, int ordinal)
    : backend_(std::move(backend)), timeout_s_(timeout_s), ordinal_(ordinal) {
    start_worker();
}

void Device::start_worker() {
    worker_.emplace(std::vector<std::string>{device_worker_command, backend_, std::to_string(thread_count()),
                                             std::to_string(ordinal_)},
                    "device's worker", Status::crash);
    worker_->ask(wire::pack(DeviceRequest::describe));
    worker_->ask(wire::pack(DeviceRequest::open));
    ++workers_started_;
    described_ = opened_ = uploaded_ = false;
    staging_ = {};
}

const DeviceInfo& Device::info() {
    if (described_) return *info_;
    auto found = answer_at_start(*worker_).get<DeviceInfo>();
    if (!info_) info_ = found;
    // When a GPU drops out, the next one may take its number.
    if (found.name != info_->name) throw DeviceLost(fmt::format("{} has taken its place", found.name));
    described_ = true;
    return *info_;
}

void Device::await_opening() {
    if (opened_) return;
    info();
    answer_at_start(*worker_);
    opened_ = true;
}

/// At once, and not at the next call: if the device is gone, the failure was not the variant's.
void Device::replace_worker(const VariantFailure& cause) {
    for (int attempt = 1;; ++attempt) {
        start_worker();
        try {
            return await_opening();
        } catch (const DeviceLost& lost) {
            if (attempt == opening_attempts)
                throw DeviceLost(fmt::format("lost device {} ({}): {}. Just before: {}", ordinal_,
                                             info_->name, lost.what(), cause.what()));
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(500) * attempt);
    }
}

wire::Reader Device::call(const std::string& request, int attachment, std::size_t runs) {
    await_opening();
    // Back ends keep each launch's deadline themselves; this one is for a worker that is stuck.
    const auto launches = static_cast<double>(runs * setup_.workload.steps * setup_.workload.launches.size());
    worker_->ask(request, attachment);
    try {
        return worker_->answer(timeout_s_ * launches + housekeeping_s);
    } catch (const VariantFailure& failure) {
        if (!ruins_the_worker(failure)) throw;
        last_words_ = worker_->take_output();
        replace_worker(failure);
        throw VariantFailure(
            failure.status(),
            failure.what() + (info_->abilities.sees_accesses ? "" : failed_assertion(last_words_)),
            failure.fault(), failure.position());
    }
}

void Device::use(DeviceSetup setup) {
    uploaded_ = uploaded_ && wire::pack(setup.workload) == wire::pack(setup_.workload);
    for (std::size_t input = 0; uploaded_ && input < setup.inputs.size(); ++input) {
        if (setup.inputs[input] != setup_.inputs[input]) replaced_.insert(input);
    }
    setup_ = std::move(setup);
    takes_single_turns_ = false;
    // An empty workload frees the last one now, so that two are never held together.
    if (setup_.workload.buffers.empty() && uploads_ > 0) upload();
}

void Device::provide_staging() {
    const auto is_large = [](const DeviceBuffer& buffer) { return buffer.bytes > 4 * small_staging_bytes; };
    const std::size_t wanted =
        std::ranges::any_of(setup_.workload.buffers, is_large) ? large_staging_bytes : small_staging_bytes;
    if (wanted <= staging_.bytes().size()) return;
    MappedMemory larger(wanted, Sharing::with_workers);
    call(wire::pack(DeviceRequest::use_staging), larger.descriptor());
    staging_ = std::move(larger);
}

Workload Device::with_serials() {
    std::erase_if(serials_, [](const auto& entry) { return entry.first.expired(); });
    Workload workload = setup_.workload;
    auto input = setup_.inputs.begin();
    for (DeviceBuffer& buffer : workload.buffers) {
        if (setup_.is_constant && is_input(buffer.role))
            buffer.serial = serials_.try_emplace(*input++, ++last_serial_).first->second;
    }
    return workload;
}

void Device::upload() {
    if (uploaded_ && replaced_.empty()) return;
    const PhaseTimer timer(Phase::uploading);
    for (const std::size_t input : std::exchange(replaced_, {})) {
        if (uploaded_)
            call(wire::pack(DeviceRequest::replace_input, input), setup_.inputs[input]->descriptor());
    }
    if (uploaded_) return;
    if (!info().abilities.sees_accesses) provide_staging();
    for (const auto& input : setup_.inputs)
        call(wire::pack(DeviceRequest::attach_input), input->descriptor());
    call(wire::pack(DeviceRequest::load_workload, with_serials()));
    uploaded_ = true;
    ++uploads_;
    unused_.clear();
}

Digest Device::fingerprint(std::size_t buffer) {
    return call(wire::pack(DeviceRequest::fingerprint, buffer)).get<Digest>();
}

MappedMemory Device::read(std::size_t buffer) {
    const PhaseTimer timer(Phase::reading_outputs);
    const std::size_t size = setup_.workload.buffers[buffer].bytes;
    provide_staging();
    MappedMemory output(size);
    for (std::size_t done = 0; done < size; done += staging_.bytes().size()) {
        const auto piece = staging_.bytes().first(std::min(staging_.bytes().size(), size - done));
        call(wire::pack(DeviceRequest::read, buffer, done, piece.size()));
        parallel_copy(piece, &output.bytes()[done]);
    }
    return output;
}

Device::TurnsTaken Device::time(std::span<const Turn> turns, bool cold_l2) {
    if (takes_single_turns_) turns = turns.first(1);
    std::vector<ProgramId> programs;
    std::vector<Fingerprints> expected;
    for (const Turn& turn : turns) {
        programs.push_back(turn.program->id());
        expected.push_back(turn.expected);
    }
    TurnsTaken taken;
    auto ending = TurnsEnding::all_taken;
    try {
        const TimeOptions options{.cold_l2 = cold_l2, .timeout_s = timeout_s_};
        auto reply = call(wire::pack(DeviceRequest::time, programs, expected, options), -1, turns.size());
        taken.samples = reply.get<std::vector<Sample>>();
        ending = reply.get<TurnsEnding>();
        taken.has_other_outputs = ending == TurnsEnding::other_outputs;
        if (ending == TurnsEnding::failure) call(wire::pack(DeviceRequest::failure_of_turn));
    } catch (const VariantFailure& failure) {
        // A worker that dies does not say in whose turn.
        if (ending == TurnsEnding::failure || turns.size() == 1)
            taken.failure = failure;
        else
            takes_single_turns_ = true;
    }
    return taken;
}

Conditions Device::take_conditions() {
    return call(wire::pack(DeviceRequest::take_conditions)).get<Conditions>();
}

void Device::close() { worker_->cancel(); }

std::string Device::take_output() { return std::exchange(last_words_, {}) + worker_->take_output(); }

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
    if (!device_.unused_.empty())
        device_.call(wire::pack(DeviceRequest::unload, std::exchange(device_.unused_, {})));
    id_ = device_.call(request_).get<ProgramId>();
    upload_ = device_.uploads_;
    has_run_ = false;
    return id_;
}

void Device::Loaded::warm_up() {
    load();
    if (!has_run_) run({});
}

RunReport Device::Loaded::run(RunOptions options) {
    options.timeout_s = device_.timeout_s_;
    auto report = device_.call(wire::pack(DeviceRequest::run, id(), options)).get<RunReport>();
    has_run_ = true;
    return report;
}

TraceReport Device::Loaded::trace(const TraceRequest& request) {
    return device_.call(wire::pack(DeviceRequest::trace, id(), request)).get<TraceReport>();
}

}  // namespace flagsweep
