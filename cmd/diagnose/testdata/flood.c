/* usage: flood SECONDS MICROSECONDS [poll]
 * For SECONDS, rank 1 sends 132-byte messages to rank 0, which works on each for MICROSECONDS. Then rank 0 catches up.
 * With poll, the work is to poll the library, which takes the waiting messages into memory. */
#include <mpi.h>
#include <stdlib.h>

static double end;

static void work(double seconds, int poll) {
    int found;
    for (double now = MPI_Wtime(), done = now + seconds; now < done && now < end; now = MPI_Wtime())
        if (poll) MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int rank, poll = argc > 3;
    char message[132] = {1}; /* the first byte says that another follows */
    MPI_Comm data;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &data);
    end = MPI_Wtime() + atof(argv[1]);
    double delay = atof(argv[2]) / 1e6;
    while (rank < 2 && message[0]) {
        if (rank == 1) {
            if (poll) work(2e-6, 0); /* bounds the memory */
            message[0] = MPI_Wtime() < end;
            MPI_Send(message, sizeof message, MPI_CHAR, 0, 0, data);
        } else {
            MPI_Recv(message, sizeof message, MPI_CHAR, 1, 0, data, MPI_STATUS_IGNORE);
            work(delay, poll);
        }
    }
    return MPI_Finalize();
}
