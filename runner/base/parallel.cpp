#include "base/parallel.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "base/time_limit.hpp"

namespace flagsweep {
namespace {

std::atomic<unsigned> thread_limit{0};
thread_local bool is_in_background = false;

/// Threads that sleep between loops: starting one can take longer than its part of a loop.
class Crew {
public:
    /// A thread cannot regain its priority, so each has its crew. They outlive the exit's destructors.
    static Crew& of_this_thread() {
        static auto* const crews = new std::array<Crew, 2>;
        return crews->at(is_in_background ? 1 : 0);
    }

    /// Calls `work`, which must not throw, here and on the helpers that are ready before it returns here.
    void share(const std::function<void()>& work, std::size_t helpers) {
        Task task{work};
        std::unique_lock lock(mutex_);
        for (; idle_ < offers_.size() + helpers; ++idle_)
            std::thread(&Crew::serve, this, is_in_background).detach();
        offers_.insert(offers_.end(), helpers, &task);
        lock.unlock();
        for (std::size_t woken = 0; woken < helpers; ++woken) offered_.notify_one();
        work();
        lock.lock();
        std::erase(offers_, &task);
        task.left.wait(lock, [&] { return task.helpers == 0; });
    }

private:
    struct Task {
        const std::function<void()>& work;
        std::size_t helpers = 0;
        std::condition_variable left;
    };

    [[noreturn]] void serve(bool in_background) {
        is_in_background = in_background;
        for (std::unique_lock lock(mutex_);; ++idle_) {
            offered_.wait(lock, [&] { return !offers_.empty(); });
            Task& task = *offers_.front();
            offers_.pop_front();
            --idle_;
            ++task.helpers;
            lock.unlock();
            task.work();
            lock.lock();
            if (--task.helpers == 0) task.left.notify_one();
        }
    }

    std::mutex mutex_;
    std::condition_variable offered_;
    std::deque<Task*> offers_;
    std::size_t idle_ = 0;
};

}  // namespace

unsigned thread_count() {
    if (const unsigned limit = thread_limit; limit != 0) return limit;
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
    return std::max(1U, std::thread::hardware_concurrency());
}

void limit_threads(unsigned count) { thread_limit = count; }

void work_in_background() {
    if (std::exchange(is_in_background, true)) return;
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
    const std::size_t threads = pieces > 1 ? std::min<std::size_t>(pieces, thread_count()) : 1;
    if (threads > 1)
        Crew::of_this_thread().share(work, threads - 1);
    else
        work();
    if (failure) std::rethrow_exception(failure);
}

void parallel_copy(std::span<const std::byte> from, std::byte* to) {
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    parallel_for(from.size(), huge_page, [&](std::size_t begin, std::size_t end) {
        std::memcpy(to + begin, &from[begin], end - begin);
    });
}

}  // namespace flagsweep
