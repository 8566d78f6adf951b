#include "studies/blame/mixer.hpp"

#include <algorithm>

#include "studies/blame/rewrite.hpp"
#include "toolchain/ptx/given.hpp"
#include "toolchain/source/files.hpp"
#include "toolchain/variant_options.hpp"

namespace flagsweep {
namespace {

MathFlags twin_flags(const FlagPair& sides) {
    MathFlags flags = starting_flags(sides);
    for (const auto member : {&MathFlags::fmad, &MathFlags::prec_div, &MathFlags::prec_sqrt})
        flags.*member = sides.baseline.*member && sides.variant.*member;
    return flags;
}

SourceLine line_of(const MathCall& call) { return {call.position.file, call.position.line}; }

std::map<SourceLine, std::multiset<std::string>> instructions_by_line(const Listing& listing) {
    std::map<SourceLine, std::multiset<std::string>> names;
    for (const Operation& operation : listing.operations)
        names[operation.line].insert(operation.instruction.name());
    return names;
}

bool depends_on_twin(Listing listing, const FlagPair& sides) {
    const MathFlags loosest = twin_flags(sides);
    const FlagPair loosening{starting_flags(sides), loosest};
    const std::string with_twin = mixed_ptx(listing, loosening, {});
    for (Operation& operation : listing.operations) operation.is_explicit = false;
    return mixed_ptx(listing, loosening, {}) != with_twin;
}

}  // namespace

Mixer::Mixer(const Case& planned, const Variant& variant, Session& session)
    : planned_(planned),
      variant_(variant),
      sides_{planned.baseline().flags, variant.flags},
      compilations_(session.builds()),
      runs_ptx_(session.device_info().abilities.sees_accesses),
      needs_twin_(twin_flags(sides_) != starting_flags(sides_)) {
    for (const SourceSnapshot& source : planned.kernel->files)
        for (const auto& file : SourceFiles::unpack(source, variant.options).texts)
            user_files_.push_back(file.first);
    const std::size_t modules = planned.modules.size();
    for (std::size_t module = 0; module < modules && sides_.differ_in(&MathFlags::fast_intrinsics); ++module)
        std::ranges::move(find_math_calls(request_for(module, {}, {})), std::back_inserter(math_calls_));
    for (const MathCall& call : math_calls_)
        call_sites_.insert(site_of(line_of(call), &MathFlags::fast_intrinsics));
    for (std::size_t module = 0; module < modules; ++module) {
        for (const MathFlags& flags : {starting_flags(sides_), twin_flags(sides_)})
            for (const Mix& mix : {call_sites_, Mix{}})
                compilations_.compile(request_for(module, flags, mix));
    }
}

CompileRequest Mixer::request_for(std::size_t module, const MathFlags& flags, const Mix& mix) const {
    const Variant flagged = with_flags(variant_, flags);
    CompileRequest request = compilations_.request_for({&planned_, &flagged}, module);
    request.line_info = request.ptx_only = true;
    prefer_study_ptx(request, switched_calls_option);
    for (const Site& site : call_sites_) {
        if (!flags.fast_intrinsics && sides_.on(site.line, mix).fast_intrinsics)
            request.fast_calls.push_back({site.line.file, site.line.number});
    }
    return request;
}

Listing Mixer::compile_listing(std::size_t module, const Mix& mix) const {
    const auto start = [&](const MathFlags& flags) {
        return compilations_.compile(request_for(module, flags, mix));
    };
    const auto own = start(starting_flags(sides_));
    const auto twin = needs_twin_ ? start(twin_flags(sides_)) : own;
    Listing listing = list_operations(own.get().ptx, user_files_);
    if (needs_twin_) mark_explicit(listing, list_operations(twin.get().ptx, user_files_));
    const bool has_moved_division = std::ranges::any_of(listing.operations, [](const Operation& operation) {
        return operation.is_f32_division() && operation.line.inferred;
    });
    if (has_moved_division) {
        constexpr MathFlags fast_divisions{.prec_div = false, .fast_intrinsics = true};
        locate_moved_divisions(listing, list_operations(start(fast_divisions).get().ptx, user_files_));
    }
    return listing;
}

void Mixer::survey_module(std::size_t module, std::set<SourceLine>& changed_by_calls) {
    const Listing precise = compile_listing(module, call_sites_);
    const Listing fast = compile_listing(module, {});
    for (const Listing* listing : {&precise, &fast}) {
        sites_.merge(rewritable_sites(*listing, sides_));
        twin_matters_ |= depends_on_twin(*listing, sides_);
    }
    for (const Operation& operation : precise.operations) {
        const ptx::Instruction& instruction = operation.instruction;
        if (instruction.opcode == "div" && instruction.has("f32") && !operation.is_inline_assembly &&
            (instruction.has("full") || (instruction.has("rn") && !operation.is_explicit)))
            dividing_lines_.insert(operation.line);
    }
    auto precise_names = instructions_by_line(precise);
    auto fast_names = instructions_by_line(fast);
    for (const Site& site : call_sites_)
        if (precise_names[site.line] != fast_names[site.line]) changed_by_calls.insert(site.line);
}

const Mix& Mixer::survey() {
    std::set<SourceLine> changed_by_calls;
    for (std::size_t module = 0; module < planned_.modules.size(); ++module)
        survey_module(module, changed_by_calls);
    needs_twin_ = twin_matters_;
    sites_.insert(call_sites_.begin(), call_sites_.end());
    // `exp` of a double is the same on both sides.
    std::erase_if(math_calls_, [&](const MathCall& call) {
        return planned_.kernel->framework != Framework::numba && !call.name.ends_with('f') &&
               !changed_by_calls.contains(line_of(call));
    });
    return sites_;
}

Program Mixer::build(const Mix& mix) const {
    Program program;
    for (std::size_t index = 0; index < planned_.modules.size(); ++index) {
        const std::string ptx = mixed_ptx(compile_listing(index, mix), sides_, mix);
        const CompileRequest request = request_for(index, starting_flags(sides_), mix);
        Module module = compilations_.compile(request).get();
        if (runs_ptx_) {
            module.ptx = ptx;
            module.code = digest_of(ptx);
        } else {
            Module assembled = compilations_.compile(assembly_request(ptx, request)).get();
            assembled.lowered_names = std::move(module.lowered_names);
            module = std::move(assembled);
        }
        program.modules.push_back(std::move(module));
    }
    return program;
}

void Mixer::expect(const Mix& mix) {
    if (!builds_.contains(mix))
        builds_[mix] = std::async(std::launch::async, [this, mix] { return build(mix); });
}

const Program& Mixer::take(const Mix& mix) {
    expect(mix);
    return builds_.at(mix).get();
}

}  // namespace flagsweep
