#include "toolchain/option_table.hpp"

#include <map>

#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

struct OptionGroup {
    KnownOption::Value value;
    std::string_view names;  // `long:short`, or one name for both
    std::string_view dropped = {};
    bool nvrtc_may_lack = false;
};

using Option = KnownOption;

const std::initializer_list<OptionGroup> option_groups{
    {Option::boolean, "fmad prec-div prec-sqrt ftz relocatable-device-code:rdc"},
    {Option::integer, "maxrregcount jump-table-density:jtd"},
    {Option::list, "ptxas-options:Xptxas undefine-macro:U"},
    {Option::paths, "include-path:I system-include:isystem pre-include:include options-file:optf"},
    {Option::word,
     "define-macro:D gpu-architecture:arch generate-code:gencode std dopt Ofast-compile:Ofc diag-suppress"},
    {Option::none,
     "use_fast_math device-debug:G generate-line-info:lineinfo extra-device-vectorization restrict "
     "device-c:dc "
     "dlink-time-opt:dlto lto device-as-default-execution-space:default-device disable-warnings:w"},

    {Option::none,
     "extensible-whole-program:ewp keep-device-functions compile-as-tools-patch:astoolspatch "
     "relocatable-ptx:reloc-ptx no-exceptions:noeh",
     {},
     true},
    {Option::boolean, "device-stack-protector", {}, true},
    {Option::word, "split-compile frandom-seed sanitize ftemplate-depth", {}, true},

    {Option::none, "no-host-device-initializer-list:nohdinitlist no-host-device-move-forward:nohdmoveforward",
     only_for_nvcc},
    {Option::word, "cicc-options:Xcicc", only_for_nvcc},
    {Option::paths, "libdevice-directory:ldir", only_for_nvcc},
    {Option::none, "expt-relaxed-constexpr extended-lambda:expt-extended-lambda", always_on},
    {Option::none, "allow-unsupported-compiler", for_host},
    {Option::word, "optimize:O compiler-options:Xcompiler default-stream", for_host},
    {Option::paths, "compiler-bindir:ccbin", for_host},

    {Option::word, "gpu-code:code", for_device},
    {Option::none,
     "debug:g profile:pg m64 no-align-double forward-unknown-to-host-compiler forward-unknown-to-host-linker "
     "forward-unknown-opts cuda cubin fatbin ptx optix-ir ltoir gen-opt-lto preprocess:E "
     "generate-dependencies:M "
     "generate-nonsystem-dependencies:MM generate-dependencies-with-compile:MD "
     "generate-nonsystem-dependencies-with-compile:MMD generate-dependency-targets:MP compile:c device-w:dw "
     "device-link:dlink link lib run shared objdir-as-tempdir:objtemp use-local-env force-cl-env-setup "
     "dont-use-profile:noprof dryrun fdevice-syntax-only keep save-temps clean-targets:clean "
     "no-device-link:nodlink "
     "no-compress augment-host-linker-script:aug-hls relocatable-link:r jobserver no-cache",
     for_files},
    {Option::word,
     "machine:m library:l library-path:L linker-options:Xlinker fatbin-options:Xfatbin "
     "archive-options:Xarchive "
     "nvlink-options:Xnvlink output-file:o output-directory:odir archiver-binary:arbin cudart cudadevrt "
     "target-directory:target-dir threads:t x dependency-output:MF dependency-target-name:MT keep-dir time "
     "fdevice-time-trace run-args input-drive-prefix:idp dependency-drive-prefix:ddp drive-prefix:dp "
     "entries:e "
     "static-global-template-stub device-entity-has-hidden-visibility split-compile-extended "
     "host-linker-script:hls compress-mode qpp-config",
     for_files},
    {Option::none,
     "resource-usage:res-usage verbose:v source-in-ptx:src-in-ptx Wreorder Wdefault-stream-launch "
     "Wmissing-launch-bounds Wext-lambda-captures-this display-error-number:err-no "
     "no-display-error-number:no-err-no list-gpu-code:code-ls list-gpu-arch:arch-ls help:h version:V",
     for_messages},
    {Option::word,
     "Werror cudafe-options:Xcudafe optimization-info:opt-info ftemplate-backtrace-limit diag-error "
     "diag-warn "
     "brief-diagnostics:brief-diag",
     for_messages},
};

}  // namespace

const std::vector<KnownOption>& known_options() {
    static const auto table = [] {
        std::vector<KnownOption> options;
        for (const OptionGroup& group : option_groups) {
            for (const std::string& both : split_at(group.names, " ")) {
                const auto names = split_at(both, ":");
                options.push_back(
                    {names.front(), names.back(), group.value, group.dropped, group.nvrtc_may_lack});
            }
        }
        return options;
    }();
    return table;
}

const KnownOption* find_option(const std::string& name) {
    static const auto by_name = [] {
        std::map<std::string, const KnownOption*> all;
        for (const auto& option : known_options())
            for (const auto& known : {option.name, option.short_name})
                all.emplace(replace_all(known, "_", "-"), &option);
        return all;
    }();
    const auto found = by_name.find(replace_all(name, "_", "-"));
    return found == by_name.end() ? nullptr : found->second;
}

}  // namespace flagsweep
