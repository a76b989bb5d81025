// The --ilufab- options. They reach Flow's process in its environment, one variable for each.
#pragma once

#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

namespace FlowIlufab {

using Options = std::vector<std::pair<std::string, std::string>>;

inline std::string optionVariable(std::size_t index) { return "FLOW_ILUFAB_OPTION_" + std::to_string(index); }

// NAME=VALUE, where the value may be missing.
inline Options::value_type splitOption(const std::string& text) {
    const auto equals = text.find('=');
    return {text.substr(0, equals), equals == text.npos ? "" : text.substr(equals + 1)};
}

inline void exportOptions(const Options& options) {
    for (std::size_t i = 0; i < options.size(); ++i)
        setenv(optionVariable(i).c_str(), (options[i].first + '=' + options[i].second).c_str(), 1);
    unsetenv(optionVariable(options.size()).c_str());
}

inline Options importOptions() {
    Options options;
    while (const char* text = std::getenv(optionVariable(options.size()).c_str())) options.push_back(splitOption(text));
    return options;
}

}  // namespace FlowIlufab
