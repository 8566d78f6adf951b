#include "engine/device_worker.hpp"

#include <algorithm>

#include "base/mapped_memory.hpp"
#include "base/worker.hpp"
#include "model/trace.hpp"
#include "model/wire_model.hpp"

namespace flagsweep {
namespace {

class DeviceServer {
public:
    DeviceServer(std::function<DeviceInfo()> describe, std::function<std::unique_ptr<Backend>()> open)
        : describe_(std::move(describe)), open_(std::move(open)) {}

    std::string handle(wire::Reader& message, Descriptor attachment) {
        switch (message.get<DeviceRequest>()) {
            case DeviceRequest::describe: return wire::pack(describe_());
            case DeviceRequest::open: backend_ = open_(); break;
            case DeviceRequest::attach_input: attached_.emplace_back(std::move(attachment)); break;
            case DeviceRequest::load_workload: load(message.get<Workload>()); break;
            case DeviceRequest::replace_input:
                replace(message.get<std::size_t>(), MappedMemory(std::move(attachment)));
                break;
            case DeviceRequest::load_program:
                return wire::pack(backend_->load_program(message.get<Program>()));
            case DeviceRequest::load_library:
                return wire::pack(backend_->load_library(message.get<DeviceBlasCall>()));
            case DeviceRequest::unload:
                for (const ProgramId program : message.get<std::vector<ProgramId>>())
                    backend_->unload(program);
                break;
            case DeviceRequest::run: {
                const auto program = message.get<ProgramId>();
                return wire::pack(backend_->run(program, message.get<RunOptions>()));
            }
            case DeviceRequest::trace: {
                const auto program = message.get<ProgramId>();
                TraceReport report;
                backend_->trace(program, message.get<TraceRequest>(), report);
                return wire::pack(report);
            }
            case DeviceRequest::time: return time(message);
            case DeviceRequest::failure_of_turn: std::rethrow_exception(failure_of_turn_);
            case DeviceRequest::take_conditions: return wire::pack(backend_->take_conditions());
            case DeviceRequest::fingerprint:
                return wire::pack(backend_->fingerprint(message.get<std::size_t>()));
            case DeviceRequest::use_staging: use_staging(MappedMemory(std::move(attachment))); break;
            case DeviceRequest::read: {
                const auto buffer = message.get<std::size_t>();
                const auto offset = message.get<std::size_t>();
                backend_->read(buffer, offset, staging_.bytes().first(message.get<std::size_t>()));
            }
        }
        return {};
    }

private:
    /// The back end gets the turns up to each one whose outputs must be looked at.
    std::string time(wire::Reader& message) {
        const auto turns = message.get<std::vector<ProgramId>>();
        const auto expected = message.get<std::vector<Fingerprints>>();
        const auto options = message.get<TimeOptions>();
        const auto is_met = [&](const auto& print) {
            return backend_->fingerprint(print.first) == print.second;
        };
        std::vector<Sample> samples;
        for (std::size_t last = 0; last < turns.size(); ++last) {
            if (expected[last].empty() && last + 1 < turns.size()) continue;
            try {
                backend_->time(std::span(turns).first(last + 1).subspan(samples.size()), options, samples);
                if (!std::ranges::all_of(expected[last], is_met))
                    return wire::pack(samples, TurnsEnding::other_outputs);
            } catch (const VariantFailure&) {
                failure_of_turn_ = std::current_exception();
                samples.resize(std::min(samples.size(), last));
                return wire::pack(samples, TurnsEnding::failure);
            }
        }
        return wire::pack(samples, TurnsEnding::all_taken);
    }

    void use_staging(MappedMemory memory) {
        memory.populate();
        backend_->use_staging(memory.bytes());
        staging_ = std::move(memory);
    }

    void load(Workload workload) {
        const auto previous_inputs = std::exchange(inputs_, std::exchange(attached_, {}));
        input_buffers_.clear();
        for (std::size_t index = 0; index < workload.buffers.size(); ++index) {
            if (!is_input(workload.buffers[index].role)) continue;
            workload.buffers[index].initial = inputs_.at(input_buffers_.size()).bytes();
            input_buffers_.push_back(index);
        }
        backend_->load_workload(workload);
    }

    void replace(std::size_t input, MappedMemory memory) {
        backend_->replace_input(input_buffers_.at(input), memory.bytes());
        inputs_[input] = std::move(memory);
    }

    std::function<DeviceInfo()> describe_;
    std::function<std::unique_ptr<Backend>()> open_;
    std::vector<std::size_t> input_buffers_;
    MappedMemory staging_;
    std::vector<MappedMemory> attached_;
    std::vector<MappedMemory> inputs_;
    std::unique_ptr<Backend> backend_;
    std::exception_ptr failure_of_turn_;
};

}  // namespace

void serve_device(const std::function<DeviceInfo()>& describe,
                  const std::function<std::unique_ptr<Backend>()>& open) {
    DeviceServer server(describe, open);
    serve_requests([&](wire::Reader& message, Descriptor attachment) {
        return server.handle(message, std::move(attachment));
    });
}

}  // namespace flagsweep
