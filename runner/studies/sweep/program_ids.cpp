#include "studies/sweep/program_ids.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/wire.hpp"

namespace flagsweep {
namespace {

std::string without_source_lines(std::string_view ptx) {
    std::string kept;
    for (std::size_t end = 0; !ptx.empty(); ptx.remove_prefix(std::min(end + 1, ptx.size()))) {
        end = std::min(ptx.find('\n'), ptx.size());
        const std::string_view line = trim(ptx.substr(0, end));
        const std::string_view word = line.substr(0, line.find_first_of(" \t"));
        if (word != ".loc" && word != ".file" && !word.starts_with("//")) kept += line;
    }
    return kept;
}

/// The PTX counts beside the machine code, since the emulator runs it and explanations describe it.
Digest digest_of_build(Builds& builds, const Build& build, bool with_lines) {
    try {
        const Program program = builds.take(build);
        Digest digest = digest_of(code_id(program));
        for (const Module& module : program.modules)
            digest = chain(digest, with_lines ? module.ptx : without_source_lines(module.ptx));
        return digest;
    } catch (const VariantFailure& failure) {
        return digest_of(wire::pack(failure.status(), std::string(failure.what())));
    }
}

bool has_twin(const Case& planned, const Variant& variant) {
    return planned.needs_promotion() && &variant == &planned.baseline();
}

}  // namespace

void ProgramIds::expect(const Case& planned, const Variant& variant) {
    builds_.expect({&planned, &variant});
    if (has_twin(planned, variant)) builds_.expect({&planned, &variant, true});
}

std::string ProgramIds::of(const Case& planned, const Variant& variant, const std::vector<Row>& rows) {
    // A GPU's programs have no line numbers: its diagnoses get theirs from a build for the emulator.
    const bool cites_lines = std::ranges::any_of(
        rows, [&](const Row& row) { return !row.diagnoses.empty() || (has_lines_ && !row.message.empty()); });
    Digest digest = digest_of_build(builds_, {&planned, &variant}, cites_lines);
    if (cites_lines && !has_lines_)
        digest = chain(digest, digest_of_build(builds_, {&planned, &variant, false, true}, true));
    if (has_twin(planned, variant))
        digest = chain(digest, digest_of_build(builds_, {&planned, &variant, true}, cites_lines));
    return short_id('p', digest);
}

}  // namespace flagsweep
