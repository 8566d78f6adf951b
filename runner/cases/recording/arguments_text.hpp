#pragma once

#include <filesystem>

#include "cases/recording/typed_take.hpp"

namespace flagsweep {

/// Writes a take's memory and parameters as the `args` of a config. Throws InputError for what a config
/// cannot say.
class ArgumentsText {
public:
    /// `captured` has the take's files. `symbol_keys` has, for each memory, the keys that go with its
    /// `symbol`.
    ArgumentsText(const capture::Take& take, const TakeTypes& types, std::filesystem::path captured,
                  const std::vector<std::string>& symbol_keys);

    /// Gives the name of the argument that holds the value, which is added unless an equal one is there.
    std::string add_parameter(const Parameter& parameter, const Declared& declared);

    const std::string& name_of(std::size_t memory) const { return names_.at(memory); }
    bool is_reached(std::size_t memory) const { return !typed_[memory].segments.empty(); }

    /// `args` and `tolerance`.
    std::string text() const;
    const std::set<std::string>& files() const { return files_; }
    const std::vector<std::string>& notes() const { return notes_; }

private:
    /// A run of elements of one type.
    struct Piece {
        std::size_t start = 0;
        std::size_t count = 0;
        Segment segment;
        bool is_output = false;
    };

    std::vector<Piece> pieces_of(std::size_t memory) const;
    void choose_outputs();
    void add_memory(std::size_t memory, const std::string& symbol_keys);
    std::string type_keys(const Piece& piece);
    std::string tolerance_key(ElementType type);
    std::string file_key(std::string_view key, const std::string& file);
    std::string pointer_keys(const Relocation& pointer) const;
    std::string value_keys(const Parameter& parameter, const Member& member, std::size_t at,
                           const std::string& name);
    std::string unused(const std::string& name);

    const capture::Take& take_;
    std::filesystem::path captured_;
    std::vector<TypedMemory> typed_;
    std::vector<std::vector<Piece>> pieces_;
    std::vector<std::string> names_;
    /// The buffer or view that starts at a memory's offset, and its type.
    std::map<std::pair<std::size_t, std::size_t>, std::pair<std::string, const TypeLayout*>> starts_;
    std::set<std::string> taken_;
    std::map<std::string, std::string> parameters_;  // names, by their wanted name and keys
    std::vector<std::string> lines_;
    std::string tolerance_;
    std::set<std::string> files_;
    std::vector<std::string> notes_;
};

}  // namespace flagsweep
