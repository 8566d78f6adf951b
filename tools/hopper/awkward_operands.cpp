#include <array>
#include <bit>
#include <random>

#include "hopper/results.hpp"
#include "model/small_floats.hpp"

namespace flagsweep::hopper {
namespace {

constexpr std::size_t awkward_count = 96;

/// Ties, and the edges of the narrower float types and of the integer types.
constexpr std::array<double, 33> awkward_numbers = {0.5,
                                                    1.5,
                                                    2.5,
                                                    2,
                                                    3,
                                                    1.0 / 3,
                                                    0.7,
                                                    3.14159,
                                                    127.5,
                                                    255.5,
                                                    130.25,
                                                    32767.5,
                                                    65504,
                                                    65520,
                                                    0x1p31,
                                                    0x1p32,
                                                    0x1p63,
                                                    0x1.3p64,
                                                    0x1.7p-64,
                                                    0x1.1p-63,
                                                    0x1.ffep-15,
                                                    0x1p-25,
                                                    0x1.8p-24,
                                                    0x1.002p0,
                                                    0x1.01p0,
                                                    0x1.000001p0,
                                                    0x1p126,
                                                    0x1.3p126,
                                                    0x1.ffffffp127,
                                                    0x1.fffffffp-127,
                                                    0x1.fffffep-127,
                                                    0x1.5p-140,
                                                    0x1.0020000001p0};

std::uint64_t float_bits(const std::string& type, double value) {
    if (type == "f16") return round_to_f16(value);
    if (type == "bf16") return round_to_bf16(value);
    if (type == "f32") return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    return std::bit_cast<std::uint64_t>(value);
}

Words awkward_floats(const std::string& type) {
    const std::uint64_t one = float_bits(type, 1);
    const std::uint64_t normal = float_bits(type, 2) - one;
    const std::uint64_t infinity = 2 * one + normal;
    const std::uint64_t quiet = infinity + normal / 2;
    Words values = {0,       1,         3,           normal - 1, normal,       normal + 1,
                    one - 2, one - 1,   one,         one + 1,    infinity - 1, infinity,
                    quiet,   quiet + 5, infinity + 3};
    for (const double number : awkward_numbers) values.push_back(float_bits(type, number));
    const std::uint64_t sign = float_bits(type, -0.0);
    for (std::size_t index = 0; index < awkward_count / 2; ++index) values.push_back(values[index] | sign);
    return values;
}

Words awkward_integers() {
    Words values = {0, 2, 3, 5, 7, 8, 15, 16, 17, 24, 31, 32, 33, 40, 63, 64, 65, 0x1000001, 0x1000003};
    for (const int power : {1, 7, 8, 15, 16, 23, 31, 32, 53, 63}) {
        values.insert(values.end(), {(std::uint64_t{1} << power) - 1, std::uint64_t{1} << power});
    }
    std::mt19937_64 random(1);
    while (values.size() < awkward_count / 2) values.push_back(random());
    for (std::size_t index = 0; index < awkward_count / 2; ++index) values.push_back(~values[index]);
    return values;
}

Words awkward_values(const std::string& type) {
    if (!type.ends_with("x2"))
        return type.find('f') == std::string::npos ? awkward_integers() : awkward_floats(type);
    const Words halves = awkward_floats(type.substr(0, type.size() - 2));
    Words pairs;
    for (std::size_t index = 0; index < awkward_count; ++index) {
        pairs.push_back(halves[index] | halves[(index * 5 + 7) % awkward_count] << 16);
    }
    return pairs;
}

}  // namespace

Words awkward_operands(const std::string& type) {
    constexpr std::size_t rows = awkward_count * awkward_count;
    const Words values = awkward_values(type);
    std::mt19937_64 random(2);
    Words operands(3 * rows);
    for (std::size_t row = 0; row < rows; ++row) {
        operands[row] = values[row % awkward_count];
        operands[rows + row] = values[row / awkward_count];
        // Zeros come often, so that an fma shows the edges of its product.
        operands[2 * rows + row] = random() % 4 == 0 ? 0 : values[random() % awkward_count];
    }
    return operands;
}

}  // namespace flagsweep::hopper
