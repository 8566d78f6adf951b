#include "toolchain/promote/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/demangle.hpp"
#include "toolchain/promote/obstacles.hpp"
#include "toolchain/source/entries.hpp"

namespace flagsweep {
namespace {

/// Spells a type as a tree of nodes: kind, size, alignment and parts. The kinds are Layout::Kind's. A class
/// template of the toolkit is taken to hold its arguments, which its size must then bear out.
constexpr std::string_view layout_probe = R"(
template <int, size_t, size_t, class...> struct __flagsweep_node {};
template <class...> struct __flagsweep_struct {};
template <class...> struct __flagsweep_union {};
template <int _K, class _T, class... _P> struct __flagsweep_as { typedef __flagsweep_node<_K, sizeof(_T), alignof(_T), _P...> type; };
template <class> struct __flagsweep_void { typedef void type; };
template <class _T, bool _F, class = void> struct __flagsweep_complete { typedef __flagsweep_node<2, 0, 1> type; };
template <class _T, bool _F> struct __flagsweep_layout : __flagsweep_complete<_T, _F> {};
template <class _T, bool _F> using __flagsweep_of = typename __flagsweep_layout<_T, _F>::type;
template <class _T, bool _F> struct __flagsweep_foreign : __flagsweep_as<1, _T> {};
template <template <class...> class _C, class... _A, bool _F>
struct __flagsweep_foreign<_C<_A...>, _F> : __flagsweep_as<5, _C<_A...>, __flagsweep_of<_A, _F>...> {};
template <template <class, size_t> class _C, class _A, size_t _N, bool _F>
struct __flagsweep_foreign<_C<_A, _N>, _F> : __flagsweep_as<5, _C<_A, _N>, __flagsweep_of<_A[_N], _F> > {};
template <class _T, bool _F, class = void> struct __flagsweep_class : __flagsweep_foreign<_T, _F> {};
template <class _T, bool _F> struct __flagsweep_class<_T, _F, typename __flagsweep_void<typename _T::__flagsweep_members>::type>
    : __flagsweep_as<5, _T, __flagsweep_of<typename _T::__flagsweep_members, _F> > {};
template <class _T, bool _F> struct __flagsweep_complete<_T, _F, typename __flagsweep_void<char[sizeof(_T)]>::type> : __flagsweep_class<_T, _F> {};
template <class... _T, bool _F> struct __flagsweep_layout<__flagsweep_struct<_T...>, _F> { typedef __flagsweep_node<5, 0, 1, __flagsweep_of<_T, _F>...> type; };
template <class... _T, bool _F> struct __flagsweep_layout<__flagsweep_union<_T...>, _F> { typedef __flagsweep_node<6, 0, 1, __flagsweep_of<_T, _F>...> type; };
template <class _T, bool _F> struct __flagsweep_layout<const _T, _F> : __flagsweep_layout<_T, _F> {};
template <class _T, bool _F> struct __flagsweep_layout<volatile _T, _F> : __flagsweep_layout<_T, _F> {};
template <class _T, bool _F> struct __flagsweep_layout<const volatile _T, _F> : __flagsweep_layout<_T, _F> {};
template <class _T, bool _F> struct __flagsweep_layout<_T* __restrict__, _F> : __flagsweep_layout<_T*, _F> {};
template <class _T, bool _F> struct __flagsweep_layout<_T&, _F> : __flagsweep_layout<_T*, _F> {};
template <class _T> struct __flagsweep_layout<_T*, true> : __flagsweep_as<3, _T*, __flagsweep_of<_T, false> > {};
#define __FLAGSWEEP_ARRAY(cv) template <class _T, size_t _N, bool _F> \
    struct __flagsweep_layout<cv _T[_N], _F> : __flagsweep_as<4, _T[_N], __flagsweep_of<_T, _F> > {};
__FLAGSWEEP_ARRAY() __FLAGSWEEP_ARRAY(const) __FLAGSWEEP_ARRAY(volatile)
#define __FLAGSWEEP_F32(name) template <bool _F> struct __flagsweep_layout<name, _F> : __flagsweep_as<0, name> {};
__FLAGSWEEP_F32(float) __FLAGSWEEP_F32(float1) __FLAGSWEEP_F32(float2) __FLAGSWEEP_F32(float3) __FLAGSWEEP_F32(float4)
template <class... _T> __device__ __flagsweep_node<2, 0, 1, __flagsweep_of<_T, true>...> __flagsweep_parts(void (*)(_T...));
template <class _T> __device__ __flagsweep_of<_T, false> __flagsweep_parts(_T*);
template <class> __global__ void __flagsweep_probe() {}
)";

struct Layout {
    enum class Kind : std::uint8_t { f32, other, untyped, pointer, array, sequence, overlay, unknown };

    Kind kind = Kind::untyped;
    std::size_t bytes = 0;
    std::size_t alignment = 1;
    std::size_t offset = 0;  // in what holds it
    std::vector<Layout> parts;

    bool has_f32() const {
        return kind == Kind::f32 || (kind != Kind::pointer && std::ranges::any_of(parts, &Layout::has_f32));
    }
};

std::size_t rounded_up(std::size_t bytes, std::size_t alignment) {
    return (bytes + alignment - 1) / alignment * alignment;
}

/// A class whose size does not follow from its members, as with bit fields or packing, becomes `unknown`.
void place_members(Layout& whole) {
    std::size_t end = 0;
    for (Layout& part : whole.parts) {
        if (whole.kind == Layout::Kind::sequence) part.offset = rounded_up(end, part.alignment);
        end = std::max(end, part.offset + part.bytes);
        whole.alignment = std::max(whole.alignment, part.alignment);
    }
    end = rounded_up(end, whole.alignment);
    if (whole.bytes != 0 && end != 0 && whole.bytes != end) whole.kind = Layout::Kind::unknown;
    // An empty class gets no room, as befits a base.
    if (whole.kind != Layout::Kind::unknown) whole.bytes = end;
}

Layout layout_from(TokenSpan node) {
    const auto arguments = split_list(TokenRange{2, after_angles(node, 1) - 1}.in(node));
    const auto number = [&](std::size_t index) { return std::stoul(spelling_of(arguments.at(index))); };
    Layout layout{static_cast<Layout::Kind>(number(0)), number(1), number(2)};
    for (std::size_t index = 3; index < arguments.size(); ++index)
        if (!arguments[index].empty()) layout.parts.push_back(layout_from(arguments[index]));
    if (layout.kind >= Layout::Kind::sequence) place_members(layout);
    return layout;
}

/// Whether the promoted type is the real one with each f32 as an f64 in its place, and holds nothing else.
bool is_doubled(const Layout& real, const Layout& wide) {
    if (wide.bytes != 2 * real.bytes || wide.offset != 2 * real.offset) return false;
    if (real.kind == Layout::Kind::f32) return true;
    if (real.kind == Layout::Kind::unknown || real.kind == Layout::Kind::other) return false;
    return real.kind == wide.kind && std::ranges::equal(real.parts, wide.parts, is_doubled);
}

/// Why the promoted kernel would find other values in a buffer of these elements. Empty if it would not.
std::string buffer_mismatch(const DeviceBuffer& buffer, const Layout& real, const Layout& wide) {
    if (buffer.type == ElementType::f32)
        return is_doubled(real, wide)
                   ? ""
                   : fmt::format(
                         "'{}' is given as f32, so all of it would be widened, but its type in "
                         "the kernel is not made of floats alone, or is padded",
                         buffer.name);
    if (!real.has_f32() && real.kind != Layout::Kind::untyped && real.bytes == wide.bytes) return "";
    return fmt::format("'{}' is given as {}, so the floats that the kernel may read in it cannot be widened",
                       buffer.name, traits(buffer.type).name);
}

/// The same for a parameter, field by field.
struct ParameterCheck {
    const Workload& workload;
    const Parameter& given;
    const Parameter& widened;

    std::string mismatch_in(const Layout& real, const Layout& wide, std::size_t from, std::size_t to) const {
        using enum Layout::Kind;
        std::string mismatch = fmt::format(
            "the fields given for '{}' do not have the types of the kernel's, so they cannot be widened one "
            "by one",
            given.name);
        if (from + real.bytes > given.bytes.size() || to + wide.bytes > widened.bytes.size()) return mismatch;
        if (real.kind == array || real.kind == sequence || real.kind == overlay) {
            if (wide.kind != real.kind || wide.parts.size() != real.parts.size()) return mismatch;
            const bool repeats = real.kind == array;
            const std::size_t count =
                repeats ? real.bytes / std::max<std::size_t>(real.parts[0].bytes, 1) : real.parts.size();
            for (std::size_t i = 0; i < count; ++i) {
                const Layout& part = real.parts[repeats ? 0 : i];
                const Layout& twin = wide.parts[repeats ? 0 : i];
                std::string reason = mismatch_in(part, twin, from + (repeats ? i * part.bytes : part.offset),
                                                 to + (repeats ? i * twin.bytes : twin.offset));
                if (!reason.empty()) return reason;
            }
            return "";
        }
        const auto slot = std::ranges::find_if(given.pointers, [&](const Relocation& each) {
            return each.at + sizeof(std::uint64_t) > from && each.at < from + real.bytes;
        });
        if (slot != given.pointers.end()) {
            const bool is_in_place = real.kind == pointer && slot->at == from &&
                                     widened.pointers.at(slot - given.pointers.begin()).at == to;
            return is_in_place
                       ? buffer_mismatch(workload.buffers[slot->buffer], real.parts.at(0), wide.parts.at(0))
                       : mismatch;
        }
        return has_same_value(real, wide, given.bytes.data() + from, widened.bytes.data() + to) ? ""
                                                                                                : mismatch;
    }

    static bool has_same_value(const Layout& real, const Layout& wide, const std::byte* from,
                               const std::byte* to) {
        if (real.kind != Layout::Kind::f32)
            return !real.has_f32() && real.bytes == wide.bytes && std::equal(from, from + real.bytes, to);
        std::vector<float> lanes(real.bytes / sizeof(float));
        std::memcpy(lanes.data(), from, real.bytes);
        const std::vector<double> doubles(lanes.begin(), lanes.end());
        return std::ranges::equal(std::as_bytes(std::span(doubles)), std::span(to, wide.bytes));
    }
};

}  // namespace

std::vector<std::string> read_layouts(const CompileRequest& request, const BuildHooks& hooks) {
    std::vector<std::string> layouts;
    for (const auto side : {TypeProbes::Members::as_written, TypeProbes::Members::promoted}) {
        const auto names =
            build_source(
                request, hooks,
                {std::string(layout_probe), "__flagsweep_probe<decltype(__flagsweep_parts(@))>", {}, side})
                .lowered_names;
        layouts.insert(layouts.end(), names.begin() + std::ssize(names) / 2, names.end());
    }
    return layouts;
}

void check_widening(const CompileRequest& request, const std::vector<std::string>& layouts,
                    std::size_t module, const Workload& workload, const Workload& promoted) {
    if (layouts.empty()) return;
    const auto refuse = [&](const std::string& reason) {
        if (!reason.empty())
            throw cannot_promote({SourceFiles::main_of(request.source)},
                                 reason + "; give a formula or a file as the reference");
    };
    const auto both = [&](std::size_t index) {
        const auto read = [&](const std::string& name) {
            const Tokens tokens = tokenize(replace_all(demangled(name), ">", " > "));
            const auto root = std::find(tokens.begin(), tokens.end(), "__flagsweep_node");
            if (root == tokens.end())
                refuse("the kernel's structs are too intricate for their fields to be checked");
            return layout_from({root, tokens.end()});
        };
        return std::pair(read(layouts.at(index)), read(layouts.at(index + layouts.size() / 2)));
    };
    for (std::size_t at = 0; at < workload.launches.size(); ++at) {
        const Launch& launch = workload.launches[at];
        if (launch.module != module) continue;
        const auto [real, wide] =
            both(std::ranges::find(request.entries, launch.entry) - request.entries.begin());
        if (real.parts.size() != launch.parameters.size()) continue;  // which the check of arguments reports
        for (std::size_t i = 0; i < real.parts.size(); ++i)
            refuse(ParameterCheck{workload, launch.parameters[i], promoted.launches[at].parameters[i]}
                       .mismatch_in(real.parts[i], wide.parts.at(i), 0, 0));
    }
    for (const DeviceBuffer& buffer : workload.buffers) {
        const auto symbol = std::ranges::find(request.symbols, buffer.symbol);
        if (symbol == request.symbols.end()) continue;
        const auto [real, wide] = both(request.entries.size() + (symbol - request.symbols.begin()));
        refuse(buffer_mismatch(buffer, real, wide));
    }
}

}  // namespace flagsweep
