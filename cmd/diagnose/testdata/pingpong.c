/* usage: pingpong SECONDS
 * Two ranks exchange messages for half a second, print their process ids, and go on for SECONDS.
 * usage: pingpong SECONDS best
 * They exchange single bytes for SECONDS, and print the best time as OSU's table, which other load hardly moves. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char message[1 << 16];

/* The first byte tells rank 1 whether another message follows. Returns the best one-way time. */
static double exchange(int rank, double seconds, int size) {
    double end = MPI_Wtime() + seconds, best = 1e9;
    do {
        double start = MPI_Wtime();
        if (rank == 0) message[0] = start < end;
        for (int sender = 0; sender < 2; sender++) {
            if (rank == sender)
                MPI_Send(message, size, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD);
            else
                MPI_Recv(message, size, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        double time = (MPI_Wtime() - start) / 2;
        if (time < best) best = time;
    } while (message[0]);
    return best;
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc > 2) {
        double best = exchange(rank, atof(argv[1]), 1);
        if (rank == 0) printf("# OSU MPI Latency Test\n# Size Latency (us)\n1 %.3f\n", best * 1e6);
        return MPI_Finalize();
    }
    exchange(rank, 0.5, sizeof message);
    printf("%d\n", (int)getpid());
    fflush(stdout);
    exchange(rank, atof(argv[1]), sizeof message);
    return MPI_Finalize();
}
