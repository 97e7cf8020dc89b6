#pragma once

#include "gpu/backend/Backend.hh"

#include <map>
#include <typeindex>
#include <typeinfo>

namespace PTL::detail {

/// The objects that `Context::resource<T>()` has created for one stream: one for each type, never
/// destroyed. This class is not thread-safe; the owner of the stream serializes the calls.
class StreamResources {
public:
    using Factory = void* (*)(StreamHandle);

    /// Returns the resource of `type`, and first calls `create(stream)` if there is none.
    void* get_or_create(const std::type_info& type, Factory create, StreamHandle stream) {
        void*& resource = resources_[type];
        if (!resource) resource = create(stream);
        return resource;
    }

private:
    std::map<std::type_index, void*> resources_;
};

}  // namespace PTL::detail
