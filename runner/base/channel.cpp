#include "base/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>

namespace flagsweep {
namespace {

/// A message's length, and room for its attachment.
struct Envelope {
    std::uint64_t length = 0;
    std::array<iovec, 2> parts{{{&length, sizeof length}, {}}};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr header{.msg_iov = parts.data(),
                  .msg_iovlen = parts.size(),
                  .msg_control = control.data(),
                  .msg_controllen = control.size()};
};

template <typename Call>
ssize_t uninterrupted(Call call) {
    ssize_t result = 0;
    do result = call();
    while (result < 0 && errno == EINTR);
    return result;
}

}  // namespace

bool Channel::send(std::string_view bytes, int attachment) {
    Envelope envelope{.length = bytes.size()};
    if (attachment >= 0) {
        cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        rights->cmsg_len = CMSG_LEN(sizeof attachment);
        std::memcpy(CMSG_DATA(rights), &attachment, sizeof attachment);
    } else {
        envelope.header.msg_controllen = 0;
    }
    // In one call, so that the other end wakes once.
    envelope.parts[1] = {const_cast<char*>(bytes.data()), bytes.size()};
    const ssize_t first =
        uninterrupted([&] { return sendmsg(socket_.get(), &envelope.header, MSG_NOSIGNAL); });
    if (first < static_cast<ssize_t>(sizeof envelope.length)) return false;
    bytes.remove_prefix(first - sizeof envelope.length);
    while (!bytes.empty()) {
        const ssize_t sent =
            uninterrupted([&] { return ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL); });
        if (sent < 0) return false;
        bytes.remove_prefix(sent);
    }
    return true;
}

bool Channel::wait(double seconds) {
    constexpr double longest_poll_s = 3600;
    const auto start = Clock::now();
    pollfd readable{.fd = socket_.get(), .events = POLLIN};
    do {
        const double left = std::clamp(seconds - seconds_since(start), 0.0, longest_poll_s);
        if (poll(&readable, 1, static_cast<int>(std::ceil(left * 1000))) > 0) return true;
    } while (seconds_since(start) < seconds);
    return false;
}

std::optional<Message> Channel::receive() {
    Envelope envelope;
    if (uninterrupted([&] {
            return recvmsg(socket_.get(), &envelope.header, MSG_WAITALL | MSG_CMSG_CLOEXEC);
        }) != sizeof envelope.length)
        return std::nullopt;
    Message message{.bytes = std::string(envelope.length, '\0')};
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header)) {
        int attachment = -1;
        std::memcpy(&attachment, CMSG_DATA(rights), sizeof attachment);
        message.attachment = Descriptor(attachment);
    }
    for (std::size_t filled = 0; filled < envelope.length;) {
        const ssize_t got = uninterrupted(
            [&] { return recv(socket_.get(), &message.bytes[filled], envelope.length - filled, 0); });
        if (got <= 0) return std::nullopt;
        filled += got;
    }
    return message;
}

void Channel::shut_down() { shutdown(socket_.get(), SHUT_RDWR); }

}  // namespace flagsweep
