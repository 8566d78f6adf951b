#include "sweep/device_worker.hpp"

#include "backend/emulator/emulator.hpp"
#include "backend/gpu/gpu.hpp"
#include "process/mapped_memory.hpp"
#include "process/wire_model.hpp"
#include "process/worker.hpp"

namespace flagsweep {
namespace {

class DeviceServer {
public:
    DeviceServer(bool on_gpu, int ordinal) : on_gpu_(on_gpu), ordinal_(ordinal) {}

    std::string handle(wire::Reader& message, Descriptor attachment) {
        switch (message.get<DeviceRequest>()) {
            case DeviceRequest::describe:
                return wire::pack(on_gpu_ ? describe_gpu(ordinal_) : emulator_device());
            case DeviceRequest::open:
                backend_ = on_gpu_ ? make_gpu_backend(ordinal_) : make_emulator();
                break;
            case DeviceRequest::attach_input: attached_.emplace_back(std::move(attachment)); break;
            case DeviceRequest::load_workload: load(message.get<Workload>()); break;
            case DeviceRequest::load_program:
                return wire::pack(backend_->load_program(message.get<Program>()));
            case DeviceRequest::load_library:
                return wire::pack(backend_->load_library(message.get<DeviceBlasCall>()));
            case DeviceRequest::unload: backend_->unload(message.get<ProgramId>()); break;
            case DeviceRequest::run: {
                const auto program = message.get<ProgramId>();
                return wire::pack(backend_->run(program, message.get<RunOptions>()));
            }
            case DeviceRequest::time: {
                const auto program = message.get<ProgramId>();
                return wire::pack(backend_->time(program, message.get<TimeOptions>()));
            }
            case DeviceRequest::finish_timing: return wire::pack(backend_->finish_timing());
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
    void use_staging(MappedMemory memory) {
        memory.populate();
        backend_->use_staging(memory.bytes());
        staging_ = std::move(memory);
    }

    void load(Workload workload) {
        const auto previous_inputs = std::exchange(inputs_, std::exchange(attached_, {}));
        std::size_t next = 0;
        for (DeviceBuffer& buffer : workload.buffers) {
            if (is_input(buffer.role)) buffer.initial = inputs_.at(next++).bytes();
        }
        backend_->load_workload(workload);
    }

    bool on_gpu_;
    int ordinal_;
    MappedMemory staging_;
    std::vector<MappedMemory> attached_;
    std::vector<MappedMemory> inputs_;
    std::unique_ptr<Backend> backend_;
};

}  // namespace

void serve_device(std::string_view backend, int ordinal) {
    DeviceServer server(backend == "gpu", ordinal);
    serve_requests([&](wire::Reader& message, Descriptor attachment) {
        return server.handle(message, std::move(attachment));
    });
}

}  // namespace flagsweep
