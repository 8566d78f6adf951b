#include "base/parallel.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/time_limit.hpp"

namespace flagsweep {
namespace {

std::atomic<unsigned> thread_limit{0};

}  // namespace

unsigned thread_count() {
    if (const unsigned limit = thread_limit; limit != 0) return limit;
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
    return std::max(1U, std::thread::hardware_concurrency());
}

void limit_threads(unsigned count) { thread_limit = count; }

void work_in_background() {
    [[maybe_unused]] const int priority = nice(3);  // on Linux, of this thread alone
}

void parallel_for(std::size_t count, std::size_t piece,
                  const std::function<void(std::size_t, std::size_t)>& body) {
    const std::size_t pieces = (count + piece - 1) / piece;
    std::atomic<std::size_t> next{0};
    std::exception_ptr failure;
    std::mutex failure_mutex;
    const auto work = [&, limit = TimeLimit::current()] {
        TimeLimit::adopt(limit);
        try {
            for (std::size_t index = next++; index < pieces; index = next++) {
                check_time_limit();
                body(index * piece, std::min(count, (index + 1) * piece));
            }
        } catch (...) {
            next = pieces;
            const std::lock_guard lock(failure_mutex);
            if (!failure) failure = std::current_exception();
        }
    };
    {
        std::vector<std::jthread> helpers;
        const std::size_t threads = pieces > 1 ? std::min<std::size_t>(pieces, thread_count()) : 1;
        while (helpers.size() + 1 < threads) helpers.emplace_back(work);
        work();
    }
    if (failure) std::rethrow_exception(failure);
}

void parallel_copy(std::span<const std::byte> from, std::byte* to) {
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    parallel_for(from.size(), huge_page, [&](std::size_t begin, std::size_t end) {
        std::memcpy(to + begin, &from[begin], end - begin);
    });
}

}  // namespace flagsweep
