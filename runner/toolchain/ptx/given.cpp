#include "toolchain/ptx/given.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "ptx/parser.hpp"
#include "toolchain/options.hpp"
#include "toolchain/source/files.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

void add_text(SourceSnapshot& snapshot, const std::string& path, const std::string& text,
              const std::vector<std::string>& options) {
    SourceFiles files = snapshot.bytes.empty() ? SourceFiles{path} : SourceFiles::unpack(snapshot, {});
    files.texts[path] = text;
    snapshot.bytes = files.pack();
    snapshot.digest = chain(chain(snapshot.digest, text), join(options, "\n"));
    snapshot.compiler = Compiler::ptx;
    snapshot.given_ptx.emplace_back(options, path);
}

/// The options that act before `ptxas` does, in a form that compares equal where their effect is.
SplitOptions front_end_part(const std::vector<std::string>& options) {
    SplitOptions split = split_math_flags(options);
    std::erase_if(split.others, [](const std::string& option) {
        return starts_with_one_of(option, "--ptxas-options= --maxrregcount= --generate-line-info");
    });
    std::ranges::sort(split.others);
    return split;
}

/// Whether --fmad of `ptxas` decides all fusing: it leaves an `fma` fused, and never fuses a `mul.rn`.
bool leaves_fusing_to_ptxas(const std::string& text) {
    bool has_product = false;
    try {
        for (const ptx::Function& function : ptx::parse(text).functions) {
            for (const ptx::Instruction& instruction : function.body) {
                if (!instruction.type() || !ptx::is_float(*instruction.type())) continue;
                if (is_one_of(instruction.opcode, "fma mad")) return false;
                if (is_one_of(instruction.opcode, "mul add sub") && instruction.has("rn")) return false;
                has_product |= instruction.opcode == "mul";
            }
        }
    } catch (const ptx::ParseError&) {
        return false;
    }
    return has_product;
}

}  // namespace

void add_given_ptx(SourceSnapshot& snapshot, const std::filesystem::path& file,
                   const SourcePosition& named_at, const std::vector<std::string>& options) {
    std::string text = decode_text(read_source_file(file, named_at));
    while (text.ends_with('\0')) text.pop_back();  // as NVRTC and NVVM return it
    add_text(snapshot, tidy_path(file), text, options);
}

void add_origin(SourceSnapshot& snapshot, const std::filesystem::path& file, const SourcePosition& named_at) {
    SourceFiles files = SourceFiles::unpack(snapshot, {});
    files.texts[tidy_path(file)] = decode_text(read_source_file(file, named_at));
    snapshot.bytes = files.pack();
}

bool prefer_study_ptx(CompileRequest& request, const char* option) {
    if (request.source.compiler != Compiler::ptx) return false;
    request.options.emplace_back(option);
    const bool is_given = !given_ptx_for(request.source, request.options).empty();
    if (!is_given) request.options.pop_back();
    return is_given;
}

std::string given_ptx_for(const SourceSnapshot& snapshot, const std::vector<std::string>& options) {
    SplitOptions wanted = front_end_part(options);
    const auto best_file = [&] {
        std::string best;
        std::size_t most_options = 0;
        for (const auto& [own, path] : snapshot.given_ptx) {
            const auto others = split_math_flags(own).others;
            const auto is_asked = [&](const std::string& option) {
                return std::ranges::count(options, option) > 0;
            };
            const SplitOptions made = front_end_part(own);
            if (made.flags != wanted.flags || made.others != wanted.others ||
                !std::ranges::all_of(others, is_asked) || (!best.empty() && others.size() <= most_options))
                continue;
            best = path;
            most_options = others.size();
        }
        return best;
    };
    if (std::string path = best_file(); !path.empty() || wanted.flags.fmad) return path;
    wanted.flags.fmad = true;
    const std::string path = best_file();
    return !path.empty() && leaves_fusing_to_ptxas(SourceFiles::unpack(snapshot, {}).texts.at(path)) ? path
                                                                                                     : "";
}

CompileRequest assembly_request(const std::string& ptx, const CompileRequest& original) {
    CompileRequest request{.options = original.options, .architecture = original.architecture};
    add_text(request.source, "the mixed PTX", ptx, request.options);
    return request;
}

}  // namespace flagsweep
