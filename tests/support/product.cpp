#include "support/product.hpp"

#include <csv.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"

namespace flagsweep::test {

std::vector<Record> read_csv(const std::filesystem::path& path) {
    using Lines = std::vector<std::vector<std::string>>;
    Lines lines(1);
    const auto on_cell = [](void* text, std::size_t size, void* all) {
        static_cast<Lines*>(all)->back().emplace_back(static_cast<char*>(text), size);
    };
    const auto on_line = [](int /*ending*/, void* all) { static_cast<Lines*>(all)->emplace_back(); };
    const std::string text = decode_text(read_file(path));
    csv_parser parser{};
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_space_func(&parser, [](unsigned char) { return 0; });
    EXPECT_EQ(csv_parse(&parser, text.data(), text.size(), on_cell, on_line, &lines), text.size()) << path;
    csv_fini(&parser, on_cell, on_line, &lines);
    csv_free(&parser);
    std::vector<Record> records;
    for (std::size_t line = 1; line + 1 < lines.size(); ++line) {
        EXPECT_EQ(lines[line].size(), lines[0].size()) << path << ':' << line + 1;
        Record& record = records.emplace_back();
        for (std::size_t column = 0; column < lines[line].size(); ++column)
            record[lines[0].at(column)] = lines[line][column];
    }
    return records;
}

std::vector<Record> select(const std::vector<Record>& records, const Record& wanted) {
    std::vector<Record> found;
    std::copy_if(records.begin(), records.end(), std::back_inserter(found), [&](const Record& record) {
        return std::includes(record.begin(), record.end(), wanted.begin(), wanted.end());
    });
    return found;
}

Record only(const std::vector<Record>& records, const Record& wanted) {
    const auto found = select(records, wanted);
    if (found.size() != 1)
        throw std::runtime_error(std::to_string(found.size()) + " records match " +
                                 ::testing::PrintToString(wanted));
    return found.front();
}

double number(const Record& record, const std::string& column) {
    const std::string& text = record.at(column);
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (text.empty() || *end != '\0')
        throw std::runtime_error(column + " is no number in " + ::testing::PrintToString(record));
    return value;
}

Running::Running(const std::vector<std::string>& arguments) {
    // Test programs lie in tests/ beside the binary.
    std::vector<std::string> words{std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() /
                                   "flagsweep"};
    words.insert(words.end(), arguments.begin(), arguments.end());
    std::vector<char*> argv(words.size() + 1);
    std::transform(words.begin(), words.end(), argv.begin(), [](std::string& word) { return word.data(); });
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, streams_.write("out", "").c_str(), O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, streams_.write("err", "").c_str(), O_WRONLY, 0);
    const int error = posix_spawn(&process_, argv[0], &files, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&files);
    if (error != 0) throw std::runtime_error("cannot start " + words[0]);
}

Finished Running::wait() {
    int status = 0;
    waitpid(process_, &status, 0);
    Finished finished{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                      read_file(streams_.path() / "out")};
    const std::string err = read_file(streams_.path() / "err");
    for (std::size_t start = 0, end = 0; start < err.size(); start = end) {
        end = std::min(err.find('\n', start), err.size() - 1) + 1;
        const std::size_t unit = err.find_first_not_of("0123456789", start + 1);
        const bool is_waiting = err[start] == '[' && unit < end && err.compare(unit, 4, " s] ") == 0;
        (is_waiting ? finished.waiting : finished.err) += err.substr(start, end - start);
    }
    return finished;
}

Finished flagsweep(const std::vector<std::string>& arguments) { return Running(arguments).wait(); }

SweepRun::SweepRun(const std::filesystem::path& config, const std::string& backend,
                   const std::vector<std::string>& options)
    : command_{"run", config, "--backend", backend, "--out", folder_.path()} {
    again(options);
}

void SweepRun::again(const std::vector<std::string>& options) {
    std::vector<std::string> arguments = command_;
    arguments.insert(arguments.end(), options.begin(), options.end());
    finished = flagsweep(arguments);
    if (!std::filesystem::exists(folder() / "results.csv"))
        throw std::runtime_error("no results: " + finished.err);
    rows = table("results.csv");
}

void OnBackend::SetUp() {
    if (GetParam() == "gpu") {
        SKIP_WITHOUT_GPU();
    }
}

SweepRun OnBackend::sweep(const std::string& source, const std::string& config,
                          const std::vector<std::string>& options) const {
    files.write("k.cu", source);
    return {files.write("k.toml", config), GetParam(), options};
}

}  // namespace flagsweep::test
