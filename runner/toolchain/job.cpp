#include "toolchain/job.hpp"

#include <algorithm>

#include "toolchain/shortcuts/precompiled.hpp"

namespace flagsweep {
namespace {

template <typename Item>
void add_missing(std::vector<Item>& items, const std::vector<Item>& more) {
    for (const Item& item : more)
        if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(item);
}

/// Notes what each of an order's compilations reads, and takes the shortcuts that its text allows.
class Fulfilment {
public:
    explicit Fulfilment(const CompileJob& order)
        : order_(order),
          include_dirs_(SourceFiles::unpack(order.request.source, order.request.options).include_dirs) {}

    CompileResult deliver() {
        const BuildHooks hooks{
            [&](const NvrtcJob& job) { return run(job); },
            [&](const Unit& unit) { add_missing(delivery_.dependencies.lookups, unit.lookups); },
            [&](const WatchedFiles& watched, bool is_complete) {
                delivery_.dependencies.watched = watched;
                delivery_.dependencies.complete &= is_complete;
            }};
        if (order_.task == CompileTask::signatures)
            delivery_.signatures = read_signatures(order_.request, {}, hooks);
        else
            delivery_.module = compile(order_.request, hooks);
        // A function that divides, though it is not known to, shows here.
        delivery_.reach |= reach_in_ptx(delivery_.module.ptx);
        return std::move(delivery_);
    }

    CompilerOutput run(const NvrtcJob& job) {
        CompilerOutput output = run_with_shortcuts(job);
        // NVRTC words this as an error of the source, which a later run would not try again.
        if (!output.succeeded && (output.log.find("error: out of memory") != std::string::npos ||
                                  output.log.find("NVRTC_ERROR_OUT_OF_MEMORY") != std::string::npos))
            throw std::bad_alloc();
        return output;
    }

private:
    OutsideHeaders scan(const std::vector<HeaderName>& headers) const {
        return scan_outside_headers(headers, include_dirs_);
    }

    CompilerOutput run_with_shortcuts(const NvrtcJob& job) {
        const Tokens tokens = tokenize(job.text + join(job.name_expressions, "\n"));
        const std::vector<HeaderName> headers = includes_in(job.text);
        delivery_.reach |= reach_in_source(tokens);
        delivery_.dependencies.complete &= !mentions(tokens, "__DATE__ __TIME__ __TIMESTAMP__");
        if (!headers.empty()) return run_with_headers(job, headers);
        if (takes_shortcuts() && nvrtc_version() >= first_nvrtc_with_minimal_mode &&
            fits_minimal_mode(tokens)) {
            NvrtcJob minimal = job;
            minimal.options.emplace_back("--minimal");
            if (CompilerOutput output = run_nvrtc(minimal); output.succeeded) return output;
        }
        return run_nvrtc(job);
    }

    CompilerOutput run_with_headers(const NvrtcJob& job, const std::vector<HeaderName>& headers) {
        delivery_.reach |= {.division = true, .square_root = true};
        Dependencies& dependencies = delivery_.dependencies;
        add_missing(dependencies.outside_headers, headers);
        const OutsideHeaders all = scan(dependencies.outside_headers);
        dependencies.outside_digest = all.digest;
        std::optional<CompilerOutput> output;
        if (takes_shortcuts())
            output = run_with_precompiled_headers(
                job, headers == dependencies.outside_headers ? all : scan(headers),
                order_.shortcuts == Shortcuts::precompile_headers);
        if (!output) output = run_nvrtc(job);
        // A copy of such a header in the user's folders may have been edited meanwhile.
        if (!include_dirs_.empty())
            dependencies.complete &= scan(dependencies.outside_headers).digest == all.digest;
        return std::move(*output);
    }

    bool takes_shortcuts() const {
        return order_.shortcuts != Shortcuts::none && permit_shortcuts(order_.request.options);
    }

    const CompileJob& order_;
    std::vector<std::string> include_dirs_;
    CompileResult delivery_;
};

}  // namespace

CompileResult run_job(const CompileJob& order) { return Fulfilment(order).deliver(); }

CompilerOutput run_nvrtc_for(const CompileJob& order, const NvrtcJob& job) {
    return Fulfilment(order).run(job);
}

}  // namespace flagsweep
