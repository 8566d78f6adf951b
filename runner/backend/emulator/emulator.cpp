#include "backend/emulator/emulator.hpp"

#include <algorithm>
#include <map>

#include "backend/emulator/trace/passes.hpp"

namespace flagsweep {
namespace emulator {
namespace {

class EmulatorBackend final : public Backend {
public:
    void load_workload(const Workload& workload) override {
        programs_.clear();
        workload_ = workload;
        buffers_ = Buffers(workload.buffers);
    }

    void replace_input(std::size_t buffer, std::span<const std::byte> initial) override {
        buffers_.replace(buffer, initial);
    }

    ProgramId load_program(const Program& program) override {
        auto loaded = std::make_unique<LoadedProgram>(program, workload_, buffers_);
        programs_[++last_id_] = std::move(loaded);
        return last_id_;
    }

    ProgramId load_library(const DeviceBlasCall& /*call*/) override {
        throw VariantFailure(Status::unsupported, "cuBLAS needs a GPU");
    }

    void unload(ProgramId program) override { programs_.erase(program); }

    RunReport run(ProgramId program, const RunOptions& options) override {
        Console console;
        return programs_.at(program)->run(options, console);
    }

    void trace(ProgramId program, const TraceRequest& request, TraceReport& report) override {
        report = trace::trace_program(*programs_.at(program), request);
    }

    Digest fingerprint(std::size_t buffer) override { return digest_of(buffers_.bytes(buffer)); }

    void read(std::size_t buffer, std::size_t offset, std::span<std::byte> into) override {
        const auto bytes = buffers_.bytes(buffer).subspan(offset);
        std::copy_n(bytes.begin(), std::min(bytes.size(), into.size()), into.begin());
    }

private:
    Workload workload_;
    Buffers buffers_;
    std::map<ProgramId, std::unique_ptr<LoadedProgram>> programs_;
    ProgramId last_id_ = 0;
};

}  // namespace
}  // namespace emulator

DeviceInfo emulator_device() {
    return {.backend = "emulator",
            .name = "emulated H100",
            .architecture = emulated_architecture,
            .abilities = {.sees_accesses = true}};
}

std::unique_ptr<Backend> make_emulator() { return std::make_unique<emulator::EmulatorBackend>(); }

}  // namespace flagsweep
