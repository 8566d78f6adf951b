#include "toolchain/source/outside.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include "base/files.hpp"
#include "toolchain/nvrtc/nvrtc.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

struct ScannedHeader {
    Digest digest;
    std::vector<HeaderName> includes;
    bool names_math_macro = false;
};

ScannedHeader scan_header(const std::string& path) {
    try {
        const std::string text = read_file(path);
        return {digest_of(text), includes_in(text), names_math_macro(text)};
    } catch (const InputError&) {
        return {};  // a folder of that name, or a file that has just gone
    }
}

ScannedHeader scan_toolkit_header(const std::string& path) {
    static std::mutex mutex;
    static std::map<std::string, ScannedHeader> scanned;
    const std::lock_guard lock(mutex);
    const auto found = scanned.find(path);
    return found != scanned.end() ? found->second : scanned[path] = scan_header(path);
}

class HeaderWalk {
public:
    explicit HeaderWalk(const std::vector<std::string>& include_dirs) {
        for (const auto& dir : include_dirs) search_path_.push_back({dir, false});
        for (const auto& dir : toolkit_include_dirs()) search_path_.push_back({dir, true});
    }

    OutsideHeaders from(const std::vector<HeaderName>& headers) {
        for (const auto& header : headers) search_for(header.name);
        while (!unread_.empty()) {
            const Place file = std::move(unread_.back());
            unread_.pop_back();
            read(file);
        }
        return result_;
    }

private:
    struct Place {
        std::filesystem::path path;
        bool in_toolkit = false;
    };

    bool found_in(const Place& folder, const std::string& name) {
        const auto path = folder.path / name;
        if (access(path.c_str(), R_OK) != 0) return false;
        // Headers that include each other through `..` would otherwise get ever longer paths.
        std::error_code ignored;
        const auto tidy = name.find("./") == std::string::npos ? path : weakly_canonical(path, ignored);
        if (files_.insert(tidy).second) unread_.push_back({tidy, folder.in_toolkit});
        return true;
    }

    void search_for(const std::string& name) {
        if (!searched_.insert(name).second) return;
        for (const Place& folder : search_path_)
            if (found_in(folder, name)) return;
    }

    void read(const Place& file) {
        const ScannedHeader header = (file.in_toolkit ? scan_toolkit_header : scan_header)(file.path);
        result_.digest = chain(chain(result_.digest, file.path.filename().string()), header.digest);
        result_.name_math_macro |= header.names_math_macro;
        for (const auto& included : header.includes)
            if (!included.quoted || !found_in({file.path.parent_path(), file.in_toolkit}, included.name))
                search_for(included.name);
    }

    std::vector<Place> search_path_;
    NameSet searched_;
    NameSet files_;
    std::vector<Place> unread_;
    OutsideHeaders result_;
};

}  // namespace

std::vector<HeaderName> includes_in(std::string_view text) {
    const auto skip_blanks = [&](std::size_t at) {
        return std::min(text.find_first_not_of(" \t", at), text.size());
    };
    constexpr std::string_view directive = "include";
    std::vector<HeaderName> headers;
    for (std::size_t at = text.find('#'); at != std::string_view::npos; at = text.find('#', at + 1)) {
        const std::size_t word = skip_blanks(at + 1);
        if (!text.substr(word).starts_with(directive)) continue;
        const std::string_view operand = text.substr(skip_blanks(word + directive.size()));
        const bool quoted = operand.starts_with('"');
        const std::size_t close = operand.find_first_of(quoted ? "\"\n" : ">\n", 1);
        if ((quoted || operand.starts_with('<')) && close != std::string_view::npos && operand[close] != '\n')
            headers.push_back({std::string(operand.substr(1, close - 1)), quoted});
    }
    return headers;
}

bool names_math_macro(std::string_view text) {
    const auto has = [&](std::string_view name) {
        return memmem(text.data(), text.size(), name.data(), name.size()) != nullptr;
    };
    return has("__USE_FAST_MATH__") || has("__CUDA_FTZ") || has("__CUDA_PREC_");
}

OutsideHeaders scan_outside_headers(const std::vector<HeaderName>& headers,
                                    const std::vector<std::string>& include_dirs) {
    return HeaderWalk(include_dirs).from(headers);
}

}  // namespace flagsweep
