#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace flagsweep {

/// The threads that host work may use: the cores that this process may run on, unless limited.
unsigned thread_count();

/// 0 lifts the limit.
void limit_threads(unsigned count);

/// Lets this thread, and those that it starts, give way to the threads that feed a device.
void work_in_background();

/// Calls body(begin, end) for each piece of [0, count), on all threads, and rethrows the first exception.
/// Pieces start at multiples of `piece` whatever the thread count, so results combined piece by piece repeat.
void parallel_for(std::size_t count, std::size_t piece,
                  const std::function<void(std::size_t, std::size_t)>& body);

void parallel_copy(std::span<const std::byte> from, std::byte* to);

}  // namespace flagsweep
