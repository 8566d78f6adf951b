#include "base/worker.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <fstream>

#include "base/errors.hpp"
#include "base/failures.hpp"

namespace flagsweep {
namespace {

constexpr int supervisor_socket = 3;
constexpr off_t most_output_bytes = 1 << 20;

enum class Reply : std::uint8_t { answer, variant_failure, machine_error };

[[noreturn]] void fail_to_start(const std::string& role, int cause) {
    throw MachineError(fmt::format("cannot start the {}: {}", role, describe_errno(cause)));
}

/// A file that cannot grow, so that a flood of printf fills no memory.
Descriptor make_output_file() {
    Descriptor file(memfd_create("flagsweep-output", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (!file || ftruncate(file.get(), most_output_bytes) != 0 ||
        fcntl(file.get(), F_ADD_SEALS, F_SEAL_GROW) != 0)
        return {};
    return file;
}

/// The supervisor may have died before the signal was asked for, leaving a request behind.
void die_with_supervisor() {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pollfd socket{.fd = supervisor_socket};
    if (poll(&socket, 1, 0) > 0) _exit(0);
}

/// Returns 0 or an error number.
int spawn_self(pid_t& process, std::vector<std::string> arguments, int socket, int output) {
    arguments.insert(arguments.begin(), "flagsweep");
    std::vector<char*> argv;
    argv.reserve(arguments.size() + 1);
    for (auto& argument : arguments) argv.push_back(argument.data());
    argv.push_back(nullptr);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&files, socket, supervisor_socket);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

    // In a group of its own, a worker does not take Ctrl-C for its variant's crash.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

    const int error = posix_spawn(&process, "/proc/self/exe", &files, &attributes, argv.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

}  // namespace

Worker::Worker(const std::vector<std::string>& arguments, std::string role, Status death)
    : role_(std::move(role)), death_(death), output_(make_output_file()) {
    std::array<int, 2> ends{};
    if (!output_ || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        fail_to_start(role_, errno);
    channel_ = Channel(Descriptor(ends[0]));
    const Descriptor far_end(ends[1]);
    if (const int error = spawn_self(process_, arguments, far_end.get(), output_.get()))
        fail_to_start(role_, error);
}

Worker::~Worker() {
    if (alive()) stop();
}

int Worker::stop() {
    kill(-process_, SIGKILL);  // its group, with any compiler that it has started
    int status = 0;
    while (waitpid(process_, &status, 0) < 0 && errno == EINTR) continue;
    process_ = 0;
    return status;
}

VariantFailure Worker::death() {
    const int status = stop();
    if (!WIFSIGNALED(status))
        return {death_, fmt::format("the {} exited with status {}", role_, WEXITSTATUS(status))};
    const int signal = WTERMSIG(status);
    // These come from outside: from a person, a scheduler, or a machine that is out of memory.
    const bool was_sent = signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
    return {death_, fmt::format("the {} was killed by signal {} ({})", role_, signal, strsignal(signal)),
            was_sent ? Fault::machine : Fault::other};
}

void Worker::ask(std::string_view request, int attachment) {
    channel_.send(request, attachment);  // a dead worker shows in `answer`
}

wire::Reader Worker::answer(double timeout_s) {
    if (!alive()) throw VariantFailure(death_, fmt::format("the {} has stopped", role_), Fault::machine);
    if (!channel_.wait(timeout_s)) {
        stop();
        throw VariantFailure(Status::timeout,
                             fmt::format("the {} did not finish within {:g} s", role_, timeout_s));
    }
    auto message = channel_.receive();
    if (!message) throw death();
    wire::Reader reader(std::move(message->bytes));
    const auto reply = reader.get<Reply>();
    if (reply == Reply::answer) return reader;
    const auto cause = reader.get<std::string>();
    if (reply == Reply::machine_error) throw MachineError(cause);
    const auto status = reader.get<Status>();
    const auto fault = reader.get<Fault>();
    throw VariantFailure(status, cause, fault, reader.get<SourcePosition>());
}

std::string Worker::take_output() {
    constexpr off_t kept_bytes = 8192;
    // The worker shares this file's position.
    std::string text(std::clamp<off_t>(lseek(output_.get(), 0, SEEK_CUR), 0, kept_bytes), '\0');
    if (text.empty()) return text;
    text.resize(std::max<ssize_t>(0, pread(output_.get(), text.data(), text.size(), 0)));
    lseek(output_.get(), 0, SEEK_SET);
    return text;
}

void serve_requests(const std::function<std::string(wire::Reader&, Descriptor)>& handle) {
    die_with_supervisor();
    prctl(PR_SET_NAME, "flagsweep");
    std::ofstream("/proc/self/oom_score_adj") << 1000;  // short of memory, the system takes a worker first
    fcntl(supervisor_socket, F_SETFD, FD_CLOEXEC);      // a child that held it would hide the worker's death
    Channel supervisor{Descriptor(supervisor_socket)};
    while (auto message = supervisor.receive()) {
        wire::Reader request(std::move(message->bytes));
        std::string reply;
        try {
            reply = wire::pack(Reply::answer) + handle(request, std::move(message->attachment));
        } catch (const VariantFailure& failure) {
            reply = wire::pack(Reply::variant_failure, std::string(failure.what()), failure.status(),
                               failure.fault(), failure.position());
        } catch (const MachineError& error) {
            reply = wire::pack(Reply::machine_error, std::string(error.what()));
        } catch (const std::exception& error) {  // left alone, it would read as the kernel's crash
            reply = wire::pack(Reply::variant_failure, describe_failure(error), Status::crash,
                               is_the_machines(error) ? Fault::machine : Fault::other, SourcePosition{});
        }
        std::fflush(stdout);
        if (!supervisor.send(reply)) return;
    }
}

}  // namespace flagsweep
