#include "os/ThreadLocal.hh"

#include "os/ThreadLocalRegistry.hh"

namespace PTL::os {

void register_thread_local(const std::shared_ptr<void>& object) {
    get_current_registry().add(object);
}

void destroy_thread_locals() noexcept {
    get_current_registry().release_all();
}

}  // namespace PTL::os
