/* An MPI communicator as ilufab's ranks. This is compiled with the caller's MPI, so the library
 * itself depends on none.
 *
 * The solver has threads, and only the calling one uses MPI: MPI_THREAD_FUNNELED is enough. */
#ifndef ILUFAB_MPI_H
#define ILUFAB_MPI_H

#include <ilufab.h>
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* Of the messages between neighbours. All have arrived when a call returns. */
#define ILUFAB_MPI_TAG 30517

static inline MPI_Comm ilufab_mpi_comm(void *context) { return MPI_Comm_f2c((MPI_Fint)(intptr_t)context); }

/* A rank that cannot send has no way to tell the others. */
static inline void ilufab_mpi_require(bool holds, void *context) {
    if (holds) return;
    fputs("ilufab: an exchange between the ranks has failed\n", stderr);
    MPI_Abort(ilufab_mpi_comm(context), EXIT_FAILURE);
}

static inline void ilufab_mpi_gather(void *context, const uint64_t *own, int64_t length, uint64_t *all) {
    ilufab_mpi_require(length <= INT_MAX, context);
    int error = MPI_Allgather(own, (int)length, MPI_UINT64_T, all, (int)length, MPI_UINT64_T, ilufab_mpi_comm(context));
    ilufab_mpi_require(error == MPI_SUCCESS, context);
}

static inline void ilufab_mpi_exchange(void *context, const IlufabMessage *messages, int32_t receipts, int32_t count) {
    MPI_Comm comm = ilufab_mpi_comm(context);
    MPI_Request *requests = (MPI_Request *)calloc((size_t)count + 1, sizeof(MPI_Request));
    ilufab_mpi_require(requests != NULL, context);
    for (int32_t i = 0; i < count; ++i) {
        IlufabMessage it = messages[i];
        ilufab_mpi_require(it.length <= INT_MAX, context);
        int error = i < receipts
            ? MPI_Irecv(it.words, (int)it.length, MPI_UINT64_T, it.rank, ILUFAB_MPI_TAG, comm, &requests[i])
            : MPI_Isend(it.words, (int)it.length, MPI_UINT64_T, it.rank, ILUFAB_MPI_TAG, comm, &requests[i]);
        ilufab_mpi_require(error == MPI_SUCCESS, context);
    }
    ilufab_mpi_require(MPI_Waitall(count, requests, MPI_STATUSES_IGNORE) == MPI_SUCCESS, context);
    free(requests);
}

/* For ilufab_analyse_part. It is collective, and `comm` must outlive the solver's calls. */
static inline IlufabRanks ilufab_mpi_ranks(MPI_Comm comm) {
    int rank = -1, count = 0, on_node = -1;
    MPI_Comm node;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &count);
    if (MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node) == MPI_SUCCESS) {
        MPI_Comm_rank(node, &on_node);
        MPI_Comm_free(&node);
    }
    void *context = (void *)(intptr_t)MPI_Comm_c2f(comm);
    IlufabRanks ranks = {rank, count, on_node, ilufab_mpi_gather, ilufab_mpi_exchange, context};
    return ranks;
}

#endif
