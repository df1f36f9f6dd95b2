#include <catch2/catch_session.hpp>

#include "ranks/boxes.hpp"

int main(int count, char** arguments) {
  int level = 0;
  MPI_Init_thread(&count, &arguments, MPI_THREAD_MULTIPLE, &level);
  // The other ranks may be waiting for this one.
  if (const int status = Catch::Session().run(count, arguments); status != 0) MPI_Abort(MPI_COMM_WORLD, status);
  return MPI_Finalize();
}
