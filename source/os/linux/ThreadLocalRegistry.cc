#include "os/ThreadLocalRegistry.hh"

#include <pthread.h>

#include <system_error>

namespace PTL::os {
namespace {

pthread_key_t create_registry_key() {
    pthread_key_t key{};
    const auto destroy_registry = [](void* registry) {
        delete static_cast<ThreadLocalRegistry*>(registry);
    };
    if (const int error = pthread_key_create(&key, destroy_registry))
        throw std::system_error(error, std::generic_category(), "PTL: pthread_key_create failed");
    return key;
}

}  // namespace

ThreadLocalRegistry& get_current_registry() {
    static const pthread_key_t key = create_registry_key();
    if (!pthread_getspecific(key)) {
        pthread_setspecific(key,
                            detail::retry_on_bad_alloc([] { return new ThreadLocalRegistry; }));
    }
    return *static_cast<ThreadLocalRegistry*>(pthread_getspecific(key));
}

}  // namespace PTL::os
