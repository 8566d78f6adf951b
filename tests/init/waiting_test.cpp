#include <csignal>
#include <thread>

#include "support/product.hpp"

namespace flagsweep {
namespace {

TEST(Waiting, InitSaysWhatItIsDoingAfterASecond) {
    const test::ScratchFolder folder;
    test::Running running({"init", folder.write("k.cu", R"(
        #include <cooperative_groups.h>
        __global__ void slow(float* y) { y[cooperative_groups::this_thread_block().thread_rank()] = 1; })")});
    // The pause makes even the fastest machine take that long.
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    kill(running.process(), SIGSTOP);
    std::this_thread::sleep_for(std::chrono::seconds(1));
    kill(running.process(), SIGCONT);
    const test::Finished finished = running.wait();
    EXPECT_THAT(finished.waiting, testing::HasSubstr(" s] reading "));
    EXPECT_EQ(finished.err, "");
    EXPECT_THAT(finished.out, testing::StartsWith("#:schema"));
    EXPECT_THAT(finished.out, testing::HasSubstr("op = \"promote\""));
}

}  // namespace
}  // namespace flagsweep
