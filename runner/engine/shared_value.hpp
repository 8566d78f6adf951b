#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "base/digest.hpp"
#include "base/status.hpp"

namespace flagsweep {

/// A value that the first thread to ask for makes, while the others wait.
template <typename T>
class SharedValue {
public:
    /// A VariantFailure is kept as the value would be, so that nothing times out twice.
    template <typename Make>
    std::shared_ptr<const T> get(const Make& make) {
        const std::lock_guard lock(mutex_);
        if (failure_) throw VariantFailure(*failure_);
        try {
            if (!value_) value_ = std::make_shared<const T>(make());
        } catch (const VariantFailure& failure) {
            failure_ = failure;
            throw;
        }
        return value_;
    }

private:
    std::mutex mutex_;
    std::shared_ptr<const T> value_;
    std::optional<VariantFailure> failure_;
};

/// Finds the values that someone still holds, by their identity.
template <typename T>
class SharedValues {
public:
    std::shared_ptr<SharedValue<T>> find(Digest identity) {
        const std::lock_guard lock(mutex_);
        std::erase_if(values_, [](const auto& entry) { return entry.second.expired(); });
        auto value = values_[identity].lock();
        if (!value) values_[identity] = value = std::make_shared<SharedValue<T>>();
        return value;
    }

private:
    std::mutex mutex_;
    std::map<Digest, std::weak_ptr<SharedValue<T>>> values_;
};

}  // namespace flagsweep
