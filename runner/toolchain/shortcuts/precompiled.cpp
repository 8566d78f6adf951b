// NVRTC's precompiled headers hold addresses, so each process makes its own, and NVRTC uses one after its
// headers were edited, so each is kept under a digest of them.
//
// A file also starts with a label: the options that made it, which a compilation must have too. The math
// flags are among them as macros, so the 32 combinations would need 16 files. Where no header and no line of
// the source names those macros, the files differ in nothing that is used, and one serves for all once it has
// the right label. NVRTC passes over a file whose label is wrong, which costs only time.

#include "toolchain/shortcuts/precompiled.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "base/files.hpp"
#include "base/wire.hpp"
#include "toolchain/options.hpp"
#include "toolchain/shortcuts/scratch.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

constexpr std::string_view end_of_head = "#pragma nv_hdrstop\n";
constexpr std::string_view end_of_label = "flagsweep_label_end";

/// Only in this combination does the front end get an option beyond the macros: one of two, by --ftz.
bool divides_fast(const MathFlags& flags) { return flags.fast_intrinsics && !flags.prec_div; }

/// A macro that marks the end of the label. Where that option is absent, the macro takes up its room, so
/// that the labels are of one length: in the versions that were tested, the option acts after parsing.
std::string label_ending(const MathFlags& flags) {
    constexpr std::size_t option_bytes = 25;
    return fmt::format("--define-macro=__FLAGSWEEP_LABEL={}{}",
                       std::string(divides_fast(flags) ? 0 : option_bytes, 'x'), end_of_label);
}

NvrtcJob with_option(NvrtcJob job, std::string option) {
    job.options.push_back(std::move(option));
    return job;
}

/// Of a file that has no header of ours in it. Empty if NVRTC made none.
std::string read_label(const NvrtcJob& job) {
    const Descriptor file = nameless_file([&](const std::filesystem::path& path) {
        run_nvrtc(with_option({job.name, fmt::format("{}#error\n", end_of_head), job.options},
                              "--create-pch=" + path.string()));
    });
    std::string start(4096, '\0');
    const bool has_start = file && pread(file.get(), start.data(), start.size(), 0) > 0;
    const std::size_t end = start.find(end_of_label);
    return has_start && end != std::string::npos ? start.substr(0, end) : "";
}

std::string relabelled(std::string label, const MathFlags& flags) {
    for (const auto& [macro, value] : {std::pair<std::string_view, bool>{"__CUDA_FTZ=", flags.ftz},
                                       {"__CUDA_PREC_DIV=", flags.prec_div},
                                       {"__CUDA_PREC_SQRT=", flags.prec_sqrt},
                                       {"__USE_FAST_MATH__=", flags.fast_intrinsics}})
        if (const std::size_t at = label.find(macro); at != std::string::npos)
            label[at + macro.size()] = value ? '1' : '0';
    return label;
}

std::string without_lines(const std::string& text, const std::function<bool(const std::string&)>& goes) {
    auto lines = split_at(text, "\n");
    std::erase_if(lines, goes);
    return join(lines, "\n") + "\n";
}

bool tells_of_precompiling(const std::string& line) {
    return line.find("precompiled header file") != std::string::npos;
}

/// Whether this NVRTC can precompile, and its built-in header is the same under all math flags.
bool prepare_to_precompile() {
    constexpr std::size_t heap_bytes = std::size_t{1} << 30;  // CUB outgrows the default
    if (nvrtc_version() > last_nvrtc_tested || std::getenv("NVRTC_DISABLE_PCH") != nullptr ||
        !set_precompiling_heap(heap_bytes))
        return false;
    remove_abandoned_scratch();
    const auto builtins = builtins_library();
    return !builtins.empty() && !names_math_macro(read_file(builtins));
}

class PrecompiledHeaders {
public:
    std::optional<CompilerOutput> run(const NvrtcJob& plain, Digest headers, bool may_precompile) {
        if (!may_precompile && files_.empty()) return std::nullopt;
        const SplitOptions split = split_math_flags(plain.options);
        // A #line directive ends precompiling. Without them, only an error in the head is misplaced.
        const std::string head =
            without_lines(plain.text.substr(0, plain.head_bytes),
                          [](const std::string& line) { return line.starts_with("#line"); });
        NvrtcJob job = with_option(plain, label_ending(split.flags));
        job.text = fmt::format("{}{}{}", head, end_of_head, plain.text.substr(plain.head_bytes));

        // The front end is the same whether or not `ptxas` follows.
        const Digest setting = digest_of(wire::pack(
            job.name, replace_all(join(split.others, "\n"), "architecture=sm_", "architecture=compute_")));
        const std::string label = relabelled(label_for(job, setting, split.flags), split.flags);
        if (label.empty()) return std::nullopt;
        const Digest key = digest_of(wire::pack(setting, head, headers, label.size()));
        auto found =
            std::find_if(files_.begin(), files_.end(), [&](const File& file) { return file.key == key; });
        if (found != files_.end()) return use(*found, job, label);
        if (!may_precompile) return std::nullopt;
        if (CompilerOutput output = create(key, job); output.succeeded) return output;
        return use(files_.back(), job, label);
    }

private:
    struct File {
        Digest key;
        Descriptor descriptor;  // none if it could not be made or used
    };

    const std::string& label_for(const NvrtcJob& job, Digest setting, const MathFlags& flags) {
        const auto [entry, is_new] =
            labels_.try_emplace({setting, divides_fast(flags), divides_fast(flags) && flags.ftz});
        if (is_new) entry->second = read_label(job);
        return entry->second;
    }

    CompilerOutput create(Digest key, const NvrtcJob& job) {
        constexpr std::size_t files_kept = 2;  // each has hundreds of megabytes
        if (files_.size() == files_kept) files_.pop_front();
        CompilerOutput output;
        files_.push_back({key, nameless_file([&](const std::filesystem::path& path) {
                              output = run_nvrtc(with_option(job, "--create-pch=" + path.string()));
                          })});
        return output;
    }

    static std::optional<CompilerOutput> use(File& file, const NvrtcJob& job, const std::string& label) {
        const int number = file.descriptor.get();
        if (!file.descriptor || pwrite(number, label.data(), label.size(), 0) != std::ssize(label))
            return std::nullopt;
        CompilerOutput output =
            run_nvrtc(with_option(job, fmt::format("--use-pch=/proc/self/fd/{}", number)));
        if (output.log.find(": using precompiled header file") == std::string::npos) {
            file.descriptor = {};
            if (!output.succeeded) return std::nullopt;
        }
        output.log = without_lines(output.log, tells_of_precompiling);
        return output;
    }

    std::map<std::tuple<Digest, bool, bool>, std::string> labels_;
    std::deque<File> files_;
};

}  // namespace

std::optional<CompilerOutput> run_with_precompiled_headers(const NvrtcJob& job, const OutsideHeaders& headers,
                                                           bool may_precompile) {
    if (includes_in(std::string_view(job.text).substr(0, job.head_bytes)).empty()) return std::nullopt;
    if (headers.name_math_macro || names_math_macro(job.text + join(job.name_expressions, " ")))
        return std::nullopt;
    static const bool possible = prepare_to_precompile();
    static PrecompiledHeaders precompiled;
    return possible ? precompiled.run(job, headers.digest, may_precompile) : std::nullopt;
}

}  // namespace flagsweep
