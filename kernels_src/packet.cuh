// Sixteen bytes that move as one: the widest load or store that a thread can make.
#pragma once

template <typename T>
struct alignas(16) Packet {
    static constexpr int size = 16 / sizeof(T);
    T at[size];
};

// Whether a packet may start here.
__device__ inline bool is_aligned(const void* address) { return reinterpret_cast<size_t>(address) % 16 == 0; }

template <typename T>
__device__ Packet<T> load_packet(const T* from) {
    return *reinterpret_cast<const Packet<T>*>(from);
}

template <typename T>
__device__ void store_packet(T* to, const Packet<T>& packet) {
    *reinterpret_cast<Packet<T>*>(to) = packet;
}

// The same at any alignment, for an array with only `left` elements from here on. Beyond them are zeros.
template <typename T>
__device__ Packet<T> load_packet(const T* from, long long left) {
    if (left >= Packet<T>::size && is_aligned(from)) return load_packet(from);
    Packet<T> packet;
#pragma unroll
    for (int i = 0; i < packet.size; ++i) packet.at[i] = i < left ? from[i] : 0;
    return packet;
}

template <typename T>
__device__ void store_packet(T* to, const Packet<T>& packet, long long left) {
    if (left >= packet.size && is_aligned(to)) return store_packet(to, packet);
#pragma unroll
    for (int i = 0; i < packet.size; ++i)
        if (i < left) to[i] = packet.at[i];
}
