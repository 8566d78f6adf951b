#include "toolchain/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/status.hpp"
#include "base/text.hpp"
#include "model/small_floats.hpp"
#include "toolchain/words.hpp"

namespace flagsweep {
namespace {

/// Integers of one width differ only in how they are read. CUDA's own storage types for fp8 are integers.
bool is_interchangeable(ElementType given, ElementType wanted) {
    if (traits(wanted).is_float) return given == wanted;
    return is_fp8(given) || (!traits(given).is_float && traits(given).bytes == traits(wanted).bytes);
}

/// Code often keeps these types as integers, and so may a config.
bool may_be_given_as_bits(const CppType& wanted) {
    return starts_with_one_of(wanted.element_name, "c10:: __nv_fp8");
}

/// Kernels move several 16-bit floats at a time in a word of integers, such as `int4`.
bool carries_small_floats(ValueType word, ElementType given) {
    return is_small_float(given) && !traits(word.element).is_float &&
           traits(word.element).bytes * word.lanes > traits(given).bytes;
}

bool fits(const Parameter& given, const CppType& wanted) {
    if (given.is_untyped && wanted.is_pointer) return true;
    if (given.kind == Parameter::Kind::pointer && wanted.may_be_pointer) return true;
    if ((given.kind == Parameter::Kind::pointer) != wanted.is_pointer) return false;
    if (wanted.element_name.ends_with('*')) return false;  // the buffer has no `pointers`
    if (!wanted.is_pointer && given.bytes.size() != wanted.bytes) return false;
    const auto element = wanted.element();
    if (may_be_given_as_bits(wanted) &&
        (given.kind == Parameter::Kind::structure || !traits(given.type).is_float))
        return true;
    if (element && wanted.is_pointer && carries_small_floats(*element, given.type)) return true;
    if (given.kind == Parameter::Kind::structure) return !element || element->lanes > 1;
    return !element || is_interchangeable(given.type, element->element);
}

std::string describe_given(const Parameter& given) {
    const ElementTraits& element = traits(given.type);
    if (given.is_untyped) return "a pointer";
    if (given.kind == Parameter::Kind::pointer) return fmt::format("a buffer of {}", element.name);
    if (given.kind == Parameter::Kind::structure)
        return fmt::format("a struct of {}", count_of(given.bytes.size(), "byte"));
    if (given.bytes.size() == element.bytes) return fmt::format("a scalar {}", element.name);
    return fmt::format("a vector of {} {}", given.bytes.size() / element.bytes, element.name);
}

std::string describe_wanted(const CppType& wanted) {
    if (wanted.is_pointer || wanted.element()) return "'" + wanted.name + "'";
    return fmt::format("'{}', {}of {}", wanted.name, wanted.name.starts_with('.') ? "" : "a struct ",
                       count_of(wanted.bytes, "byte"));
}

void check_launch(const Launch& launch, const std::vector<CppType>& signature) {
    if (launch.parameters.size() != signature.size()) {
        std::vector<std::string> wanted;
        std::vector<std::string> given;
        wanted.reserve(signature.size());
        given.reserve(launch.parameters.size());
        for (const auto& type : signature) wanted.push_back(type.name);
        for (const auto& parameter : launch.parameters) given.push_back(parameter.name);
        throw VariantFailure(Status::launch_error,
                             fmt::format("kernel '{}' takes {} ({}), but the config gives {} ({})",
                                         launch.entry, count_of(wanted.size(), "argument"),
                                         join(wanted, ", "), given.size(), join(given, ", ")));
    }
    for (std::size_t i = 0; i < signature.size(); ++i) {
        const Parameter& given = launch.parameters[i];
        if (fits(given, signature[i])) continue;
        const bool is_zero =
            given.kind == Parameter::Kind::scalar && given.bytes == std::vector<std::byte>(sizeof(void*));
        throw VariantFailure(
            Status::launch_error,
            fmt::format("argument {} ('{}') is {}, but kernel '{}' takes {}{}", i + 1, given.name,
                        describe_given(given), launch.entry, describe_wanted(signature[i]),
                        is_zero && signature[i].is_pointer
                            ? "; for a null pointer, write value = \"null\" and no type"
                            : ""));
    }
}

std::size_t index_of_entry(const CompileRequest& request, const Launch& launch) {
    return std::find(request.entries.begin(), request.entries.end(), launch.entry) - request.entries.begin();
}

}  // namespace

CompileRequest signature_request(CompileRequest request, const std::vector<Launch>& launches) {
    for (const auto& launch : launches)
        if (index_of_entry(request, launch) == request.entries.size())
            request.entries.push_back(launch.entry);
    request.ptx_only = true;
    return request;
}

void check_signatures(const CompileRequest& asked, const Signatures& signatures,
                      const std::vector<Launch>& launches) {
    for (const auto& launch : launches)
        check_launch(launch, signatures.entries[index_of_entry(asked, launch)]);
}

void check_arguments(const CompileRequest& request, const std::vector<Launch>& launches) {
    const CompileRequest asked = signature_request(request, launches);
    check_signatures(asked, read_signatures(asked), launches);
}

}  // namespace flagsweep
