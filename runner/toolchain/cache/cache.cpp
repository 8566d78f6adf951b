#include "toolchain/cache/cache.hpp"

#include <unistd.h>

#include "base/files.hpp"
#include "toolchain/cache/toolchain.hpp"
#include "toolchain/options.hpp"
#include "toolchain/source/outside.hpp"
#include "toolchain/toolchain.hpp"

namespace flagsweep {
namespace {

bool finds_the_same(const Dependencies& dependencies, const CompileRequest& request) {
    const WatchedFiles& watched = dependencies.watched;
    if (!watched.files.empty() && watched.present_state() != watched.state) return false;
    if (dependencies.lookups.empty() && dependencies.outside_headers.empty()) return true;
    SourceFiles files = SourceFiles::unpack(request.source, request.options);
    try {
        for (const HeaderLookup& lookup : dependencies.lookups) files.find(lookup.header, lookup.includer);
    } catch (const InputError&) {
        return false;
    }
    return files.lookups == dependencies.lookups &&
           scan_outside_headers(dependencies.outside_headers, files.include_dirs).digest ==
               dependencies.outside_digest;
}

}  // namespace

CompileCache::CompileCache() : store_(store_settings(), toolchain_digest()) {}

Digest CompileCache::key_of(const CompileJob& order) {
    // Line information holds absolute paths.
    std::error_code ignored;
    const bool is_relative = std::filesystem::path(SourceFiles::main_of(order.request.source)).is_relative();
    const std::string folder = is_relative ? std::filesystem::current_path(ignored).string() : "";
    return digest_of(wire::pack(order.task, order.request, folder,
                                digest_of_named_files(order.request.options),
                                toolchain_for(order.request).identity(order.request)));
}

std::optional<CompileResult> CompileCache::find(Digest key, const CompileRequest& request) {
    auto bytes = store_.load(key);
    if (!bytes) return std::nullopt;
    auto delivery = wire::Reader(std::move(*bytes)).get<CompileResult>();
    if (!are_unchanged(delivery.dependencies, request)) return std::nullopt;
    return delivery;
}

void CompileCache::keep(Digest key, const CompileResult& delivery) {
    if (delivery.dependencies.complete) store_.save(key, wire::pack(delivery));
}

bool CompileCache::are_unchanged(const Dependencies& dependencies, const CompileRequest& request) {
    if (dependencies.lookups.empty() && dependencies.outside_headers.empty() &&
        dependencies.watched.files.empty())
        return true;
    const Digest question =
        digest_of(wire::pack(dependencies, request.source, option_values(request.options, "include-path")));
    const std::lock_guard lock(mutex_);
    if (!verdicts_.contains(question)) verdicts_.emplace(question, finds_the_same(dependencies, request));
    return verdicts_.at(question);
}

}  // namespace flagsweep
