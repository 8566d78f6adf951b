#include "data/npz.hpp"

#include <fmt/format.h>
#include <minizip/unzip.h>

#include <algorithm>
#include <map>
#include <memory>

#include "base/text.hpp"
#include "data/shape_fit.hpp"

namespace flagsweep {
namespace {

constexpr std::string_view member_ending = ".npy";
constexpr std::size_t most_listed_arrays = 12;

class Archive {
public:
    explicit Archive(const DataFile& file) : file_(file), zip_(unzOpen64(file.path.c_str())) {
        if (!zip_)
            throw data_file_error(file,
                                  "is not a whole ZIP archive, as a .npz is; write it with numpy.savez");
        std::string name(UINT16_MAX, '\0');
        int status = unzGoToFirstFile(zip_.get());
        for (; status == UNZ_OK; status = unzGoToNextFile(zip_.get())) {
            Member member{};
            require(unzGetCurrentFileInfo64(zip_.get(), &member.info, name.data(), name.size(), nullptr, 0,
                                            nullptr, 0));
            require(unzGetFilePos64(zip_.get(), &member.position));
            // As in NumPy, the last of one name counts.
            const std::string_view own = std::string_view(name).substr(0, member.info.size_filename);
            if (own.ends_with(member_ending))
                members_[std::string(own.substr(0, own.size() - member_ending.size()))] = member;
        }
        if (members_.empty()) throw data_file_error(file, "holds no arrays; write it with numpy.savez");
        require(status == UNZ_END_OF_LIST_OF_FILE ? UNZ_OK : status);
    }

    std::string chosen_name() const {
        std::string name = file_.array.value_or(file_.buffer);
        if (members_.contains(name)) return name;
        if (!file_.array && members_.size() == 1) return members_.begin()->first;
        std::vector<std::string> names;
        names.reserve(members_.size());
        for (const auto& [own, member] : members_) names.push_back(own);
        const std::string example =
            fmt::format("; choose one, as in \"{}:{}\"", file_.path.filename().string(), names.front());
        const std::string hint = file_.array ? spelling_hint(name, names) : example;
        if (names.size() > most_listed_arrays) {
            names.resize(most_listed_arrays);
            names.push_back(fmt::format("and {} more", members_.size() - most_listed_arrays));
        }
        throw data_file_error({file_.path, file_.named_at}, fmt::format("has no array '{}'; it has {}{}",
                                                                        name, fmt::join(names, ", "), hint));
    }

    MappedMemory unpack() {
        const Member& member = members_.at(chosen_name());
        const std::uint64_t size = member.info.uncompressed_size;
        if (size > host_memory_bytes())
            throw data_file_error(file_, fmt::format("unpacks to {}, more than this machine's {} of memory",
                                                     format_bytes(static_cast<double>(size)),
                                                     format_bytes(static_cast<double>(host_memory_bytes()))));
        const bool is_encrypted = (member.info.flag & 1U) != 0;
        if (is_encrypted ||
            (member.info.compression_method != 0 && member.info.compression_method != Z_DEFLATED))
            throw data_file_error(
                file_, "is encrypted, or packed in a way that NumPy does not use; write it with numpy.savez");
        require(unzGoToFilePos64(zip_.get(), &member.position));
        require(unzOpenCurrentFile(zip_.get()));
        MappedMemory unpacked(size);
        for (auto rest = unpacked.bytes(); !rest.empty();) {
            const int count = unzReadCurrentFile(
                zip_.get(), rest.data(), static_cast<unsigned>(std::min<std::size_t>(rest.size(), 1U << 30)));
            require(count > 0 ? UNZ_OK : UNZ_BADZIPFILE);
            rest = rest.subspan(count);
        }
        require(unzCloseCurrentFile(zip_.get()));
        return unpacked;
    }

private:
    struct Member {
        unz_file_info64 info;
        unz64_file_pos position;
    };
    struct Close {
        void operator()(void* zip) const noexcept { unzClose(zip); }
    };

    void require(int status) const {
        if (status != UNZ_OK)
            throw data_file_error(file_, status == UNZ_CRCERROR ? "is damaged: its checksum is wrong"
                                                                : "is damaged, and cannot be unpacked");
    }

    const DataFile& file_;
    std::unique_ptr<void, Close> zip_;
    std::map<std::string, Member> members_;
};

}  // namespace

std::string npz_array_name(const DataFile& file) { return Archive(file).chosen_name(); }

MappedMemory unpack_npz_array(const DataFile& file) { return Archive(file).unpack(); }

}  // namespace flagsweep
