// flow-ilufab: starts OPM Flow with a library preloaded that takes the place of its linear solver.

#include <ilufab.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <iostream>
#include <memory>
#include <sstream>
#include <stdexcept>

#include "executable.hh"
#include "options.hh"

namespace fs = std::filesystem;
using namespace FlowIlufab;

namespace {

const char usage[] = R"(Runs OPM Flow )" FLOW_VERSION R"( with ilufab as its linear solver.

Usage: flow-ilufab DECK [FLOW'S OPTIONS] [--ilufab-NAME=VALUE]...

  --ilufab-backend=NAME  cpu (the default), gpu, sim, fpga or reference
  --ilufab-NAME=VALUE    any other option of ilufab's library; it overrides Flow's own choice
  --ilufab-flow=PATH     Flow's executable, if it is not `flow` on the PATH

`flow --help` lists Flow's options. For several ranks: mpirun -n 4 flow-ilufab DECK
)";

const std::string ours = "--ilufab-";

bool startsWith(const std::string& text, const std::string& start) { return text.rfind(start, 0) == 0; }

void check(const Options& options) {
    IlufabSettings* made;
    if (ilufab_settings_new(nullptr, &made)) throw std::runtime_error(ilufab_message());
    const std::unique_ptr<IlufabSettings, decltype(&ilufab_settings_free)> settings(made, ilufab_settings_free);
    for (const auto& [key, value] : options)
        if (ilufab_settings_set(made, key.c_str(), value.c_str()))
            throw std::runtime_error(ours + key + ": " + ilufab_message());
}

// Searches as a shell does.
fs::path locate(const std::string& name) {
    const auto runs = [](const fs::path& path) { return access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path); };
    if (name.find('/') != name.npos) {
        if (runs(name)) return name;
    } else if (const char* path = std::getenv("PATH")) {
        std::istringstream folders(path);
        for (std::string folder; std::getline(folders, folder, ':');)
            if (runs(fs::path(folder) / name)) return fs::path(folder) / name;
    }
    throw std::runtime_error("there is no program `" + name +
                             "`; install libopm-simulators-bin, or name Flow with --ilufab-flow=PATH");
}

// Refuses a Flow that would crash on our library, or quietly go on with its own solver.
void check(const fs::path& flow) {
    const Imports imports(flow);
    const std::string library = "libopmsimulators.so.";
    for (const auto& name : imports.libraries)
        if (startsWith(name, library) && name != library + FLOW_VERSION)
            throw std::runtime_error(flow.string() + " is Flow " + name.substr(library.size()) +
                                     ", and flow-ilufab is built for " FLOW_VERSION);
    // Opm::detail::FlexibleSolverInfo<...>::create, as the C++ ABI spells it.
    const auto isCreate = [](const std::string& name) {
        return startsWith(name, "_ZN3Opm6detail18FlexibleSolverInfoI") && name.find("E6createE") != name.npos;
    };
    if (std::none_of(imports.symbols.begin(), imports.symbols.end(), isCreate))
        throw std::runtime_error(flow.string() + " would not call ilufab: it does not take its linear solver from " +
                                 library + FLOW_VERSION ". It may be a script, or linked statically");
}

// The loader passes over a library that it cannot find, with only a warning.
void preload() {
    const std::string library = fs::canonical("/proc/self/exe").parent_path().parent_path() / "lib/flow-ilufab/preload.so";
    if (access(library.c_str(), R_OK) != 0) throw std::runtime_error(library + ": " + std::strerror(errno));
    if (library.find_first_of(" :$") != library.npos)
        throw std::runtime_error(library + " cannot be preloaded from a path with a space, a colon or a dollar sign");
    const char* others = std::getenv("LD_PRELOAD");
    setenv("LD_PRELOAD", (library + ':' + (others ? others : "")).c_str(), 1);
}

}  // namespace

int main(int argc, char** argv) try {
    std::string name = "flow";
    Options options;
    std::vector<char*> arguments{nullptr};
    for (int i = 1; i < argc; ++i) {
        const std::string argument = argv[i];
        if (argument == "--help" || argument == "-h") return std::cout << usage, 0;
        if (!startsWith(argument, ours)) {
            arguments.push_back(argv[i]);
            continue;
        }
        const auto option = splitOption(argument.substr(ours.size()));
        if (option.second.empty()) throw std::runtime_error(ours + option.first + " needs =VALUE");
        if (option.first == "flow")
            name = option.second;
        else
            options.push_back(option);
    }
    if (arguments.size() == 1) return std::cerr << usage, 2;
    check(options);
    std::string flow = locate(name);
    check(fs::path(flow));

    exportOptions(options);
    preload();
    arguments[0] = flow.data();
    arguments.push_back(nullptr);
    execv(flow.c_str(), arguments.data());
    throw std::runtime_error(flow + ": " + std::strerror(errno));
} catch (const std::exception& error) {
    std::cerr << std::string("flow-ilufab: ") + error.what() + '\n';
    return 2;
}
