#include "toolchain/cache/store.hpp"

#include <rapidcheck.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>

#include "base/files.hpp"
#include "support/environment.hpp"
#include "support/support.hpp"

namespace flagsweep::test {
namespace {

class Stores : public testing::Test {
protected:
    static constexpr std::uint64_t limit = 256 << 10;

    Store open_store(const std::string& shelf = "shelf") const {
        return {{folder.path(), limit}, digest_of(shelf)};
    }
    static Digest key(int number) { return digest_of(std::to_string(number)); }
    static std::string content(int number) { return std::string(10'000, static_cast<char>(number)); }

    std::vector<std::filesystem::path> entries() const {
        std::vector<std::filesystem::path> files;
        for (const auto& item : std::filesystem::recursive_directory_iterator(folder.path()))
            if (item.is_regular_file() && item.path().parent_path() != folder.path()) files.push_back(item);
        return files;
    }

    std::uint64_t bytes_kept() const {
        std::uint64_t bytes = 0;
        for (const auto& file : entries()) bytes += file_size(file);
        return bytes;
    }

    /// Runs each action in a process of its own, all at once. True if they all return true.
    static bool hold_in_children(const std::vector<std::function<bool()>>& actions) {
        for (const auto& action : actions)
            if (fork() == 0) _exit(action() ? 0 : 1);
        bool held = true;
        for (int status = 0; wait(&status) > 0;) held &= status == 0;
        return held;
    }

    ScratchFolder folder;
};

TEST_F(Stores, GiveBackWhatTheirShelfWasGiven) {
    EXPECT_TRUE(open_store().is_empty());
    EXPECT_TRUE(rc::check([&](const std::string& name, const std::string& bytes) {
        open_store().save(digest_of(name), bytes);
        RC_ASSERT(open_store().load(digest_of(name)) == bytes);
        RC_ASSERT(!open_store("other").load(digest_of(name)));
    }));
    EXPECT_FALSE(open_store().is_empty());
}

TEST_F(Stores, TakeAnyDamageForAbsence) {
    Store store = open_store();
    store.save(key(1), content(1));
    const auto file = entries().at(0);
    const std::string whole = read_file(file);
    EXPECT_TRUE(rc::check([&] {
        std::string damaged = whole;
        const auto at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, whole.size()));
        if (*rc::gen::arbitrary<bool>())
            damaged.resize(at);
        else
            damaged[at] ^= *rc::gen::nonZero<char>();
        std::ofstream(file, std::ios::binary) << damaged;
        RC_ASSERT(!store.load(key(1)));
    }));
    remove(file);
    ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
    EXPECT_FALSE(store.load(key(1)));
    store.save(key(1), content(1));
    EXPECT_EQ(store.load(key(1)), content(1));
}

TEST_F(Stores, RefuseAnEntryUnderAnothersName) {
    Store store = open_store();
    store.save(key(1), content(1));
    store.save(key(2), content(2));
    const auto files = entries();
    copy_file(files.at(0), files.at(1), std::filesystem::copy_options::overwrite_existing);
    EXPECT_EQ(store.load(key(1)).has_value() + store.load(key(2)).has_value(), 1);
}

TEST_F(Stores, StayWithinTheLimitAndKeepWhatIsUsed) {
    const auto foreign = folder.write("notes.txt", "mine");
    open_store("earlier build").save(key(0), content(0));
    Store store = open_store();
    for (int i = 1; i < 100; ++i) {
        for (const auto& file : entries())
            last_write_time(file, last_write_time(file) - std::chrono::seconds(1));
        if (i == 50) remove(folder.path() / "tally");
        if (i == 70) folder.write("tally", "");
        store.save(key(i), content(i));
        ASSERT_TRUE(store.load(key(1))) << i;
        ASSERT_LE(bytes_kept(), limit) << i;
    }
    EXPECT_GT(bytes_kept(), limit / 2);
    EXPECT_TRUE(store.load(key(99)));
    EXPECT_FALSE(store.load(key(2)));
    EXPECT_TRUE(open_store("earlier build").is_empty());
    EXPECT_TRUE(exists(foreign));
}

TEST_F(Stores, NeverShowProcessesAPartOfAnEntry) {
    const auto churn = [&] {
        Store store = open_store();
        int hits = 0;
        for (int i = 0; i < 400; ++i) {
            store.save(key(i % 40), content(i % 40));
            const auto found = store.load(key(i * 7 % 40));
            if (found && found != content(i * 7 % 40)) return false;
            hits += found.has_value();
        }
        return hits > 0;
    };
    EXPECT_TRUE(hold_in_children({churn, churn, churn, churn}));
    EXPECT_LE(bytes_kept(), limit * 3 / 2);
}

TEST_F(Stores, KeepNothingWhereTheyCannotWrite) {
    Store blocked({folder.write("file", "") / "cache", limit}, {});
    blocked.save(key(1), content(1));
    EXPECT_FALSE(blocked.load(key(1)));

    EXPECT_TRUE(hold_in_children({[&] {
        std::signal(SIGXFSZ, SIG_IGN);
        const rlimit as_on_a_full_disk{100, 100};
        setrlimit(RLIMIT_FSIZE, &as_on_a_full_disk);
        open_store().save(key(1), content(1));
        return !open_store().load(key(1));
    }}));
    EXPECT_THAT(entries(), testing::IsEmpty());
}

TEST(StoreSettings, ComeFromTheEnvironment) {
    const ScopedVariable home("HOME", "/home/a");
    const ScopedVariable unset("XDG_CACHE_HOME", "");
    EXPECT_EQ(store_settings().folder, "/home/a/.cache/flagsweep");
    EXPECT_EQ(store_settings().limit_bytes, 1 << 30);
    const ScopedVariable caches("XDG_CACHE_HOME", "/scratch");
    const ScopedVariable size("FLAGSWEEP_CACHE_MB", "5000");
    EXPECT_EQ(store_settings().folder, "/scratch/flagsweep");
    EXPECT_EQ(store_settings().limit_bytes, 5000ULL << 20);
    const ScopedVariable bad("FLAGSWEEP_CACHE_MB", "2G");
    EXPECT_THAT(
        input_error_of(store_settings),
        testing::HasSubstr("FLAGSWEEP_CACHE_MB must be a whole number of MiB, or 0 for no cache; got '2G'"));
}

}  // namespace
}  // namespace flagsweep::test
