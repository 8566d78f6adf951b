#include <sys/resource.h>

#include <string>
#include <string_view>

#include "backend/emulator/emulator.hpp"
#include "backend/gpu/gpu.hpp"
#include "base/errors.hpp"
#include "base/failures.hpp"
#include "base/parallel.hpp"
#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/interrupts.hpp"
#include "engine/device_worker.hpp"
#include "toolchain/pool.hpp"

namespace flagsweep {
namespace {

/// Each compiler process and each shared buffer takes descriptors, and the usual limit is 1,024.
void allow_many_descriptors() {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

int start(int argc, char** argv) {
    const std::string_view command = argc > 1 ? argv[1] : "";
    if (command == compile_worker_command) {
        serve_compilations();
    } else if (command == device_worker_command && argc == 5) {
        limit_threads(static_cast<unsigned>(std::stoul(argv[3])));
        const int ordinal = std::stoi(argv[4]);
        if (std::string_view(argv[2]) == "gpu")
            serve_device([&] { return describe_gpu(ordinal); }, [&] { return make_gpu_backend(ordinal); });
        else
            serve_device(emulator_device, make_emulator);
    } else {
        handle_interrupts();
        allow_many_descriptors();
        return dispatch(argc, argv);
    }
    return all_well;
}

}  // namespace
}  // namespace flagsweep

int main(int argc, char** argv) {
    try {
        return flagsweep::start(argc, argv);
    } catch (const flagsweep::InputError& error) {
        flagsweep::remark(error.what());
        return flagsweep::bad_input;
    } catch (const std::exception& error) {
        flagsweep::remark("error: " + flagsweep::describe_failure(error));
        return flagsweep::is_the_machines(error) ? flagsweep::machine_lacking : flagsweep::internal_error;
    }
}
