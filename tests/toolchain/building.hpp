#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/status.hpp"
#include "support/support.hpp"
#include "toolchain/compiler.hpp"

namespace flagsweep::test {

inline CompileRequest request_for(const std::string& text, std::vector<std::string> options = {},
                                  const std::string& entry = "k") {
    return {.source = snapshot_text("k.cu", text), .options = std::move(options), .entries = {entry}};
}

/// "status: cause", or "ok".
inline std::string outcome_of(const std::function<void()>& action) {
    try {
        action();
        return "ok";
    } catch (const VariantFailure& failure) {
        return std::string(to_string(failure.status())) + ": " + failure.what();
    }
}

inline std::string outcome_of(const CompileRequest& request) {
    return outcome_of([&] { compile(request); });
}

inline Digest code_of(const std::string& text, std::vector<std::string> options = {}) {
    return compile(request_for(text, std::move(options))).code;
}

}  // namespace flagsweep::test
