#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "support/support.hpp"

namespace flagsweep::test {

/// A CSV line, by header.
using Record = std::map<std::string, std::string>;

std::vector<Record> read_csv(const std::filesystem::path& path);

/// The records that have all of `wanted`; `only` fails the test unless there is exactly one.
std::vector<Record> select(const std::vector<Record>& records, const Record& wanted);
Record only(const std::vector<Record>& records, const Record& wanted);

/// Fails the test if the cell is not a number.
double number(const Record& record, const std::string& column);

struct Finished {
    int status = 0;  // 128 + the signal, if one killed it
    std::string out;
    std::string err;
    std::string waiting;  // the lines of standard error that depend on the machine's speed
};

/// The real binary, running.
class Running {
public:
    explicit Running(const std::vector<std::string>& arguments);
    pid_t process() const { return process_; }
    Finished wait();

private:
    ScratchFolder streams_;
    pid_t process_ = 0;
};

Finished flagsweep(const std::vector<std::string>& arguments);

/// `flagsweep run` into a scratch folder.
class SweepRun {
public:
    /// `backend` is "emulator" or "gpu".
    SweepRun(const std::filesystem::path& config, const std::string& backend,
             const std::vector<std::string>& options = {});

    /// Into the same folder.
    void again(const std::vector<std::string>& options = {});

    const std::filesystem::path& folder() const { return folder_.path(); }
    std::vector<Record> table(const std::string& name) const { return read_csv(folder() / name); }
    Record row(const Record& wanted) const { return only(rows, wanted); }

    Finished finished;
    std::vector<Record> rows;  // of results.csv

private:
    ScratchFolder folder_;
    std::vector<std::string> command_;
};

/// For suites that run on both back ends; the parameter is the back end's name.
class OnBackend : public ::testing::TestWithParam<std::string> {
protected:
    void SetUp() override;

    /// Runs `config`, with `source` beside it as k.cu.
    SweepRun sweep(const std::string& source, const std::string& config,
                   const std::vector<std::string>& options = {}) const;

    ScratchFolder files;
};

}  // namespace flagsweep::test

#define ON_BOTH_BACKENDS(Suite)                                                            \
    INSTANTIATE_TEST_SUITE_P(Emulator, Suite, ::testing::Values(std::string("emulator"))); \
    INSTANTIATE_TEST_SUITE_P(Gpu, Suite, ::testing::Values(std::string("gpu")))
