#include <fmt/format.h>

#include <sstream>
#include <utility>

#include "backend/gpu/gpu.hpp"
#include "backend/gpu/settings.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "cases/recording/watched_program.hpp"
#include "cli/commands.hpp"
#include "cli/installation.hpp"
#include "reference/blas.hpp"
#include "results/report/terminal.hpp"
#include "studies/sweep/environment.hpp"
#include "toolchain/assemble.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/nvcc/installation.hpp"
#include "toolchain/nvrtc/nvrtc.hpp"

namespace flagsweep {
namespace {

struct Checkup {
    std::vector<std::vector<std::string>> lines;
    bool healthy = true;
    int architecture = 90;

    void add(std::string name, std::string finding) {
        lines.push_back({std::move(name), std::move(finding)});
    }
    void add_fault(std::string name, const std::string& finding) {
        std::istringstream text("FAULT: " + finding);
        for (std::string line; std::getline(text, line);) add(std::exchange(name, ""), line);
        healthy = false;
    }
};

void check_gpus(Checkup& checkup) {
    if (!gpu_driver_installed()) {
        checkup.add(
            "driver",
            "not installed: the emulator will run the kernels, with an H100's results and no timings");
        return checkup.add(
            "",
            "for timings, install NVIDIA's driver; in a container, pass the GPU in (docker run --gpus all)");
    }
    try {
        const std::vector<DeviceInfo> devices = list_gpus();
        checkup.architecture = devices.front().architecture;
        checkup.add("driver", devices.front().driver);
        for (std::size_t index = 0; index < devices.size(); ++index)
            checkup.add(fmt::format("GPU {}", index),
                        fmt::format("{}, sm_{}, {}", devices[index].name, devices[index].architecture,
                                    format_bytes(static_cast<double>(devices[index].memory_bytes))));
    } catch (const MachineError& error) {
        checkup.add_fault("driver", error.what());
    }
}

void check_nvrtc(Checkup& checkup) {
    const NvrtcInfo nvrtc = nvrtc_info();
    checkup.add("NVRTC", fmt::format("{}, {}", nvrtc.version, nvrtc.library.string()));
    if (nvrtc_version() > last_nvrtc_tested)
        checkup.add(
            "",
            "newer than the releases that flagsweep was tested with, so headers are not precompiled, and "
            "kernels that include CUB and its like compile more slowly");
    try {
        compile({.source = snapshot_text("probe.cu", "__global__ void probe(float* x) { *x = sqrtf(*x); }"),
                 .entries = {"probe"},
                 .architecture = checkup.architecture});
    } catch (const VariantFailure& failure) {
        checkup.add_fault(
            "", fmt::format("it cannot compile for sm_{}: {}; install a CUDA Toolkit that supports this GPU",
                            checkup.architecture, failure.what()));
    }
    checkup.add("headers",
                nvrtc.include_dir.empty()
                    ? "not found, so kernels cannot include cuda_fp16.h or CUB; set CUDA_PATH to the toolkit"
                    : nvrtc.include_dir.string());
}

/// None is needed for a sweep with NVRTC.
void check_tools(Checkup& checkup) {
    try {
        checkup.add("nvcc", fmt::format("{}, {}", nvcc_version(), find_nvcc().string()));
    } catch (const MachineError& error) {
        checkup.add("nvcc", fmt::format("{}. Only record and compiler = \"nvcc\" need it", error.what()));
    }
    const auto assemblers = find_assemblers();
    checkup.add("ptxas", assemblers.empty()
                             ? "not found; given PTX, an older -arch, and blame on a GPU need it"
                             : assemblers.front().string());
    try {
        find_capture_library();
        checkup.add("CUPTI", find_cupti().string());
    } catch (const MachineError& error) {
        checkup.add("CUPTI", error.what());
    }
}

void check_cublas(Checkup& checkup) {
    for (const std::string& setting : cublas_overrides())
        checkup.add("ignored", setting + ", which would change cuBLAS's arithmetic");
    try {
        checkup.add("cuBLAS", fmt::format("{}, {}", cublas_version(), cublas_library().string()));
    } catch (const VariantFailure& failure) {
        checkup.add(
            "cuBLAS",
            fmt::format(
                "{}: its rows are left out. It comes with the CUDA Toolkit, or as conda-forge's libcublas",
                failure.what()));
    }
}

}  // namespace

ExitStatus doctor_command() {
    Checkup checkup;
    checkup.add("flagsweep", std::string(version()));
    check_gpus(checkup);
    try {
        check_nvrtc(checkup);
        check_tools(checkup);
        check_cublas(checkup);  // which is looked for beside NVRTC
    } catch (const MachineError& error) {
        checkup.add_fault("NVRTC", error.what());
    }
    checkup.add("BLIS", blis_description());
    checkup.add("host", fmt::format("{}, {}, {}", processor_name(), count_of(thread_count(), "thread"),
                                    format_bytes(static_cast<double>(host_memory_bytes()))));
    if (const auto examples = examples_folder(); !examples.empty())
        checkup.add("examples", examples.string());
    show(align_columns(checkup.lines));
    return checkup.healthy ? all_well : machine_lacking;
}

}  // namespace flagsweep
