// Where the linear solver's time went. Rank 0 prints it as the process ends.
#pragma once

#include <ilufab.h>

#include <chrono>
#include <cstdio>
#include <string>

namespace FlowIlufab {

struct Part {
    double seconds = 0;
    long calls = 0;
};

// Counts a call, and its time until the end of the scope.
class Timed {
  public:
    explicit Timed(Part& part) : part_(part) { ++part.calls; }
    ~Timed() { part_.seconds += std::chrono::duration<double>(Clock::now() - start_).count(); }

  private:
    using Clock = std::chrono::steady_clock;
    Part& part_;
    Clock::time_point start_ = Clock::now();
};

struct Account {
    // Empty on a rank that prints nothing.
    std::string title;
    Part analyse, pressure, factorise, solve, wells;
    long failures = 0;
    unsigned long long halfSteps = 0, cycles = 0;
    bool isVerbose = false;

    void add(const IlufabResult& solve) {
        halfSteps += solve.half_steps;
        cycles += solve.cycles;
        if (!isVerbose || title.empty()) return;
        std::printf("ilufab: %.1f iterations, reduction %.2e", solve.half_steps / 2.0, solve.reduction);
        if (solve.cycles) std::printf(", %llu cycles", static_cast<unsigned long long>(solve.cycles));
        std::puts("");
        std::fflush(stdout);
    }

    ~Account() {
        if (title.empty()) return;
        std::printf("Linear solver: ilufab, %s\n", title.c_str());
        line("Analysing the pattern", analyse);
        if (pressure.calls) line("Flow's weights and wells", pressure);
        line("Factorising", factorise);
        line("Solving", solve);
        if (wells.calls) line("  Flow's well operator", wells);
        std::printf(" %-26s %11.1f\n %-26s %9ld\n", "Iterations", halfSteps / 2.0, "Failures", failures);
        if (cycles) std::printf(" %-26s %9llu\n", "Hardware cycles", cycles);
    }

  private:
    static void line(const char* name, const Part& part) {
        std::printf(" %-26s %9ld x %9.3f s\n", name, part.calls, part.seconds);
    }
};

inline Account account;

}  // namespace FlowIlufab
