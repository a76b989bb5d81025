// ilufab as a solver of dune-istl on several ranks, with an OwnerOverlapCopyCommunication.
#ifndef ILUFAB_DUNE_MPI_HH
#define ILUFAB_DUNE_MPI_HH

#include <ilufab/mpi.h>

#include <dune/istl/owneroverlapcopy.hh>
#include <ilufab/dune.hh>

namespace Ilufab {
namespace Detail {

// `ilufab_analyse_part` for the rows of a communication's index set. Overlap and copy rows are alike.
template <class Communication>
IlufabSolver* analysePart(const Settings& settings, const std::vector<std::int32_t>& starts,
                          const std::vector<std::int32_t>& columns, int side, const Communication& communication) {
    const std::size_t rows = starts.size() - 1;
    // dune-istl takes a row that the index set leaves out as owned, and as known to no other rank.
    const std::uint64_t rank = communication.communicator().rank();
    std::vector<std::uint64_t> ids(rows);
    for (std::size_t row = 0; row < rows; ++row) ids[row] = std::uint64_t(1) << 63 | rank << 32 | row;
    std::vector<std::uint8_t> owned(rows, 1);
    bool fits = true;
    for (const auto& index : communication.indexSet()) {
        const std::size_t row = index.local().local();
        if (!(fits = row < rows)) break;
        ids[row] = static_cast<std::uint64_t>(index.global());
        owned[row] = index.local().attribute() == Dune::OwnerOverlapCopyAttributeSet::owner;
    }
    if (!communication.communicator().min(int(fits)))
        DUNE_THROW(Dune::ISTLError, "ilufab: an index set names a row that its matrix lacks");
    const IlufabPart part{static_cast<std::int32_t>(rows), 0, starts.data(), columns.data(), ids.data(), owned.data()};
    const IlufabRanks ranks = ilufab_mpi_ranks(communication.communicator());
    IlufabSolver* solver;
    check(ilufab_analyse_part(settings.get(), &part, side, &ranks, &solver));
    return solver;
}

}  // namespace Detail

// Solver with restricted additive Schwarz. Its calls are collective. Only owned rows of the matrix
// and of b are read, and x comes back consistent.
template <class M, class X>
class ParallelSolver : public Solver<M, X> {
  public:
    template <class Communication>
    ParallelSolver(const M& a, const Communication& communication, const Settings& settings)
        : Solver<M, X>(std::in_place, a, [&](const Detail::Arrays<M>& arrays) {
              return Detail::analysePart(settings, arrays.starts, arrays.columns, arrays.side, communication);
          }) {}

    Dune::SolverCategory::Category category() const override { return Dune::SolverCategory::overlapping; }
};

}  // namespace Ilufab

#endif
