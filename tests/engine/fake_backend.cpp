#include <csignal>
#include <cstring>
#include <map>

#include "engine/device_worker.hpp"
#include "support/environment.hpp"
#include "toolchain/pool.hpp"

namespace flagsweep::test {
namespace {

/// Runs "programs" whose PTX is a word or a factor: buffer 1 becomes that multiple of buffer 0. A row's notes
/// say what it has been asked to do.
class FakeBackend final : public Backend {
public:
    void load_workload(const Workload& workload) override {
        workload_ = workload;
        programs_.clear();
        ++workloads_;
    }
    void replace_input(std::size_t buffer, std::span<const std::byte> initial) override {
        workload_.buffers.at(buffer).initial = initial;
        ++replaced_;
    }
    ProgramId load_program(const Program& program) override {
        programs_[++loaded_] = program.modules.front().ptx;
        return loaded_;
    }
    ProgramId load_library(const DeviceBlasCall& /*call*/) override {
        throw VariantFailure(Status::unsupported, "no libraries");
    }
    void unload(ProgramId program) override { programs_.erase(program); }

    RunReport run(ProgramId program, const RunOptions& /*options*/) override {
        const std::string& code = programs_.at(program);
        if (code == "die") std::raise(SIGABRT);
        const auto input = workload_.buffers[0].initial;
        output_.resize(input.size() / sizeof(float));
        std::memcpy(output_.data(), input.data(), input.size());
        const float factor = code == "waver" ? 1 + 0.5f * static_cast<float>(runs_++ % 2) : std::stof(code);
        for (float& value : output_) value *= factor;
        return {.notes = {std::to_string(workloads_) + " workloads, " + std::to_string(loaded_) +
                          " programs, " + std::to_string(replaced_) + " replaced"}};
    }
    void time(std::span<const ProgramId> turns, const TimeOptions& /*options*/,
              std::vector<Sample>& samples) override {
        for (const ProgramId program : turns) {
            const std::string& code = programs_.at(program);
            if (code == "1 and dies when timed") std::raise(SIGABRT);
            run(program, {});
            samples.push_back({code == "2" ? 100.0 : 50.0});
        }
    }
    Digest fingerprint(std::size_t /*buffer*/) override {
        return digest_of(std::as_bytes(std::span(output_)));
    }
    void read(std::size_t /*buffer*/, std::size_t offset, std::span<std::byte> into) override {
        std::memcpy(into.data(), std::as_bytes(std::span(output_)).data() + offset, into.size());
    }

private:
    Workload workload_;
    std::map<ProgramId, std::string> programs_;
    std::vector<float> output_;
    int workloads_ = 0;
    int replaced_ = 0;
    int runs_ = 0;
    ProgramId loaded_ = 0;
};

void serve_fake_device() {
    serve_device(
        [] {
            return DeviceInfo{
                .backend = "fake", .name = "fake", .architecture = 90, .abilities = {.keeps_time = true}};
        },
        [] { return std::make_unique<FakeBackend>(); });
}

const bool registered = (worker_commands() = {{device_worker_command, serve_fake_device},
                                              {compile_worker_command, serve_compilations}},
                         true);

}  // namespace
}  // namespace flagsweep::test
