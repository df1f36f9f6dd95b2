// StarPU-MPI's life in a process, and the messages that it carries.
#pragma once

#include <mpi.h>

#include "weft/ranks.hpp"

namespace weft::mpi {

/// StarPU-MPI runs while one of these exists, or until MPI ends. StarPU must run for longer.
class Session {
 public:
  /// Takes over the communicator. StarPU-MPI listens on it to the end, so it is freed only then.
  explicit Session(MPI_Comm communicator);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  [[nodiscard]] std::unique_ptr<Ranks::Message> prepare(const Ranks::Parcel& parcel) const;

 private:
  MPI_Comm communicator_;
};

}  // namespace weft::mpi
