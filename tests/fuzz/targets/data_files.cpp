#include <algorithm>

#include "data/csv/table.hpp"
#include "fuzz/targets/targets.hpp"

namespace flagsweep::fuzz {

void npy_file(std::string_view input) {
    const auto path = scratch_file("x.npy", input);
    for (const ElementType type : {ElementType::f32, ElementType::bf16, ElementType::i16}) {
        const DataFile file{path, {}, type};
        Shape shape;
        if (!accepted<InputError>([&] { shape = check_data_file(file).shape; })) continue;
        const Array array = read_data_file(file, Sharing::this_process);
        require(array.shape() == shape, "a file has the shape that its check gave");
        require(array.size() <= input.size(), "no more numbers than bytes");
    }
    const DataFile truth{path, {}, ElementType::f64, Shape{2, 3}};
    if (accepted<InputError>([&] { check_true_values(truth); }))
        require(read_true_values(truth).high.size() == 6, "a reference fills its output");
}

void csv_file(std::string_view input) {
    const auto path = scratch_file("x.csv", input);
    const auto read = [&](ElementType type, std::optional<Shape> shape, CsvElements elements,
                          std::size_t element_bytes) {
        CsvTable table;
        if (!accepted<InputError>([&] { table = read_csv({path, {}, type, shape}, elements); })) return;
        require(table.bytes.size() == element_count(table.shape) * element_bytes, "numbers fill the shape");
        require(!shape || table.shape == *shape, "a table has the shape that was asked for");
    };
    read(ElementType::f32, std::nullopt, CsvElements::own_type, 4);
    read(ElementType::i64, std::nullopt, CsvElements::own_type, 8);
    read(ElementType::f16, Shape{2, 2}, CsvElements::own_type, 2);
    read(ElementType::f64, Shape{3}, CsvElements::double_pairs, 16);
}

}  // namespace flagsweep::fuzz
