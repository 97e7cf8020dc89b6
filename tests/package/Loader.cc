// Loads each module on the command line, calls its `sum_below` and unloads it.

#include <dlfcn.h>

#include <iostream>
#include <thread>

int main(int argc, char** argv) {
    for (int i = 1; i < argc; ++i) {
        void* const module = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        if (!module) {
            std::cerr << dlerror() << '\n';
            return 1;
        }
        const long total = reinterpret_cast<long (*)(long)>(dlsym(module, "sum_below"))(100);
        std::cout << argv[i] << " returned " << total << '\n';
        if (total != 4950 || dlclose(module) != 0) return 1;
        // The default pool's workers are still searching for tasks. Give them time to crash if
        // dlclose has unmapped their code.
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return argc > 1 ? 0 : 1;
}
