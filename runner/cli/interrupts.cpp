#include "cli/interrupts.hpp"

#include <unistd.h>

#include <csignal>
#include <mutex>
#include <thread>

#include "cli/commands.hpp"

namespace flagsweep {
namespace {

std::mutex interrupt_mutex;
std::function<void()> interrupt_action;

[[noreturn]] void await_interrupt(sigset_t signals) {
    int received = 0;
    sigwait(&signals, &received);
    interrupt_mutex.lock();  // for good: what the action uses must not be destroyed under it
    try {
        if (interrupt_action) interrupt_action();
    } catch (const std::exception& error) {
        remark(std::string("error: ") + error.what());
    }
    _exit(128 + received);
}

}  // namespace

void handle_interrupts() {
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);  // a file-size limit then reads as a full disk does
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    struct sigaction hangup {};
    sigaction(SIGHUP, nullptr, &hangup);
    if (hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // nohup keeps its meaning
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::thread(await_interrupt, signals).detach();
}

OnInterrupt::OnInterrupt(std::function<void()> last_action) {
    const std::lock_guard lock(interrupt_mutex);
    interrupt_action = std::move(last_action);
}

OnInterrupt::~OnInterrupt() {
    const std::lock_guard lock(interrupt_mutex);
    interrupt_action = nullptr;
}

}  // namespace flagsweep
