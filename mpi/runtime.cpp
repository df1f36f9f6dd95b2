// A communicator as a runtime's ranks.
#include <numeric>

#include "session.hpp"
#include "sharing.hpp"
#include "weft/mpi.hpp"

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace weft::mpi {
namespace {

void require_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (started == 0 || ended != 0)
    throw Error(ErrorCode::invalid_argument, "MPI is not running; call Weft between MPI_Init_thread and MPI_Finalize");
}

bool is_gpu_aware() {
#ifdef MPIX_CUDA_AWARE_SUPPORT
  if (MPIX_Query_cuda_support() == 0) return false;
  // Open MPI 4 says yes even where it is switched off, and would then crash on a GPU's address.
  bool is_on = true;
  int number = 0;
  MPI_T_init_thread(MPI_THREAD_MULTIPLE, &number);
  if (MPI_T_cvar_handle setting{}; MPI_T_cvar_get_index("opal_cuda_support", &number) == MPI_SUCCESS) {
    MPI_T_cvar_handle_alloc(number, nullptr, &setting, &number);
    MPI_T_cvar_read(setting, &is_on);
    MPI_T_cvar_handle_free(&setting);
  }
  MPI_T_finalize();
  return is_on;
#else
  return false;
#endif
}

class Communicator final : public Ranks {
 public:
  /// Takes over the handle.
  explicit Communicator(MPI_Comm handle, int gpu_users = 1) : handle_(handle), gpu_users_(gpu_users) {
    // Nothing here could put a broken network right, and the program's handler may expect its status to be read.
    MPI_Comm_set_errhandler(handle_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(handle_, &own_);
    MPI_Comm_size(handle_, &count_);
  }
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() override {
    if (!session_) MPI_Comm_free(&handle_);
  }

  [[nodiscard]] int own() const override { return own_; }
  [[nodiscard]] int count() const override { return count_; }

  [[nodiscard]] bool reaches_gpus() const override { return gpu_count() > 0 && is_gpu_aware(); }
  [[nodiscard]] int gpu_users() const override { return gpu_users_; }

  bool any(bool flag) override {
    require_running();
    MPI_Allreduce(MPI_IN_PLACE, &flag, 1, MPI_CXX_BOOL, MPI_LOR, handle_);
    return flag;
  }

  std::vector<std::string> all_gather(const std::string& bytes) override {
    const auto size = static_cast<int>(bytes.size());
    std::vector<int> sizes(count_);
    std::vector<int> starts(count_);
    MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, handle_);
    std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
    std::string joined(starts.back() + sizes.back(), 0);
    MPI_Allgatherv(bytes.data(), size, MPI_BYTE, joined.data(), sizes.data(), starts.data(), MPI_BYTE, handle_);
    std::vector<std::string> all(count_);
    for (int rank = 0; rank < count_; ++rank) all[rank] = joined.substr(starts[rank], sizes[rank]);
    return all;
  }

  void start() override { session_.emplace(handle_); }
  std::unique_ptr<Message> prepare(const Parcel& parcel) override { return session_->prepare(parcel); }

 private:
  MPI_Comm handle_;
  int gpu_users_;
  int own_ = 0;
  int count_ = 0;
  std::optional<Session> session_;
};

}  // namespace

Runtime make_runtime(MPI_Comm communicator, const RuntimeOptions& options) {
  require_running();
  if (communicator == MPI_COMM_NULL) throw Error(ErrorCode::invalid_argument, "the communicator is MPI_COMM_NULL");
  const auto duplicate = [&] {
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_dup(communicator, &copy);
    return copy;
  };
  MPI_Comm on_this_machine = MPI_COMM_NULL;
  MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &on_this_machine);
  Communicator neighbours(on_this_machine);
  RuntimeOptions own = options;
  own.gpus = options.gpus.value_or(share_of_gpus(neighbours));
  const std::shared_ptr<void> narrowed = keep_to_share_of_cores(neighbours);

  // A runtime that fails takes its communicator with it, so the ranks confer on another.
  Communicator starting(duplicate());
  auto ranks = std::make_shared<Communicator>(duplicate(), count_gpu_users(neighbours, *own.gpus));
  std::optional<Runtime> runtime;
  agree(starting, [&] {
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    if (level < MPI_THREAD_MULTIPLE) {
      throw Error(ErrorCode::invalid_argument,
                  "MPI's thread level is too low: Weft sends from a thread of its own, so start MPI with "
                  "MPI_Init_thread and MPI_THREAD_MULTIPLE");
    }
    runtime.emplace(own, std::move(ranks));
  });
  return *runtime;
}

}  // namespace weft::mpi
