#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/program.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {

/// A view of the ELF file that ptxas writes. Throws VariantFailure if it is malformed.
class Cubin {
public:
    explicit Cubin(std::string_view bytes);

    bool is_relocatable() const { return is_relocatable_; }
    NameSet kernels() const;
    bool has_variable(std::string_view name) const;
    std::vector<std::string> mutable_globals() const;
    Resources resources(std::string_view kernel) const;

    /// Of all that decides how `entries` run: code, data, relocations and attributes. Options, debug
    /// sections and the file's other kernels are left out.
    Digest code(const NameSet& entries) const;

private:
    struct Section {
        std::string_view name;
        std::string_view bytes;  // empty where the file holds only the size
        std::uint64_t size;
        std::uint64_t flags;
        std::uint32_t type;
    };
    struct Symbol {
        std::string_view name;
        std::string_view section;
        std::uint64_t value;
        std::uint64_t size;
        bool is_variable;
        bool is_kernel;
    };

    std::string_view symbol_name(std::uint64_t index) const;
    std::string describe_relocations(const Section& section) const;
    std::string describe_attributes(const Section& section, const NameSet& skipped_kernels) const;

    std::vector<Section> sections_;
    std::vector<Symbol> symbols_;
    bool reserves_shared_ = false;
    bool is_relocatable_ = false;
};

}  // namespace flagsweep
