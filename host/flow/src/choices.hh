// Flow's linear solver options as ilufab's settings.
#pragma once

#include <omp.h>

#include <ilufab/dune.hh>
#include <map>
#include <opm/simulators/linalg/PropertyTree.hpp>
#include <stdexcept>

#include "options.hh"

namespace FlowIlufab {

// Flow answers any other exception with a shorter time step. This one ends the run.
struct Refusal : std::logic_error {
    explicit Refusal(const std::string& message) : std::logic_error("flow-ilufab: " + message) {}
};

class Choices {
  public:
    const bool isVerbose;

    Choices(const Opm::PropertyTree& flow, std::size_t pressureIndex) : isVerbose(flow.get<int>("verbosity", 0) > 0) {
        for (auto [key, value] : importOptions()) {
            std::replace(key.begin(), key.end(), '_', '-');
            options_[key] = value;
        }
        const auto text = [&](const char* key, const char* otherwise) { return flow.get<std::string>(key, otherwise); };
        // `emplace` leaves what the user has given.
        options_.emplace("backend", "cpu");
        options_.emplace("threads", std::to_string(omp_get_max_threads()));
        options_.emplace("tol", text("tol", "0.01"));
        options_.emplace("max-iter", text("maxiter", "200"));
        options_.emplace("method", text("solver", "bicgstab"));
        if (options_["method"] == "gmres") options_.emplace("restart", text("restart", "40"));
        if (!options_.count("precond")) options_["precond"] = preconditioner(flow);
        if (isCpr()) options_.emplace("pressure-index", std::to_string(pressureIndex));
    }

    Ilufab::Settings settings() const {
        Ilufab::Settings settings;
        for (const auto& [key, value] : options_)
            if (ilufab_settings_set(const_cast<IlufabSettings*>(settings.get()), key.c_str(), value.c_str()))
                throw Refusal(ilufab_message());
        return settings;
    }

    bool isCpr() const { return options_.at("precond").rfind("cpr", 0) == 0; }

    std::string describe() const {
        return options_.at("method") + " with " + options_.at("precond") + " on " + options_.at("backend");
    }

  private:
    static std::string preconditioner(const Opm::PropertyTree& flow) {
        const auto type = flow.get<std::string>("preconditioner.type", "ParOverILU0");
        if (type == "cpr" || type == "cprw") return "cpr";
        const std::string remedy = "; take --linear-solver=ilu0 or cprw, or name one with --ilufab-precond";
        if (type != "ParOverILU0" && type != "ILU0") throw Refusal("ilufab has no preconditioner `" + type + "`" + remedy);
        if (flow.get<int>("preconditioner.ilulevel", 0) != 0) throw Refusal("ilufab's ILU has no fill-in" + remedy);
        return "ilu0";
    }

    std::map<std::string, std::string> options_;
};

}  // namespace FlowIlufab
