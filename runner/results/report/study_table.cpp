#include "results/report/study_table.hpp"

#include "base/files.hpp"
#include "results/report/folder_lock.hpp"
#include "results/report/saved_table.hpp"

namespace flagsweep {

void update_study_table(const std::filesystem::path& table, const Sheet& fresh, const std::string& own_column,
                        const std::optional<CaseAndVariant>& replaced, CsvDialect dialect) {
    const FolderLock lock(table.parent_path(), FolderLock::IfTaken::wait);
    std::vector<std::vector<Cell>> kept;
    if (exists(table)) kept = read_saved_cells(table, fresh.columns, {"case", "variant", own_column});
    std::erase_if(kept, [&](const std::vector<Cell>& line) {
        return replaced && line[1] == cell_of(unguarded(replaced->first)) &&
               line[2] == cell_of(unguarded(replaced->second));
    });
    Sheet whole = fresh;
    whole.rows += kept.size();
    whole.cell = [&](std::size_t row, std::size_t column) {
        return row < kept.size() ? kept[row][column] : fresh.cell(row - kept.size(), column);
    };
    replace_file(table, render_csv(whole, dialect));
}

}  // namespace flagsweep
