#include "session.hpp"

#include <starpu_mpi.h>

#include <array>
#include <future>
#include <mutex>
#include <utility>

#include "exec/variable.hpp"

namespace weft::mpi {
namespace {

using Parcel = Ranks::Parcel;

const Parcel& parcel_of(starpu_data_handle_t handle) {
  return *static_cast<const Parcel*>(starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM));
}

/// StarPU's own interfaces hold strides in 32 bits. A parcel is never copied, so
/// it counts as being in main memory even if it is on a GPU, which MPI finds out from the address.
starpu_data_interface_ops* parcel_operations() {
  static const starpu_data_copy_methods kNoCopies{};
  static starpu_data_interface_ops operations = [] {
    starpu_data_interface_ops made{};
    made.register_data_handle = [](starpu_data_handle_t handle, int /*home*/, void* parcel) {
      new (starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM)) Parcel(*static_cast<Parcel*>(parcel));
    };
    made.copy_methods = &kNoCopies;
    made.to_pointer = [](void* parcel, unsigned /*node*/) -> void* { return static_cast<Parcel*>(parcel)->data; };
    made.get_size = [](starpu_data_handle_t handle) -> std::size_t {
      return parcel_of(handle).extent.product() * parcel_of(handle).width;
    };
    made.footprint = [](starpu_data_handle_t /*handle*/) { return 0U; };
    made.interfaceid = static_cast<starpu_data_interface_id>(starpu_data_interface_get_next_id());
    made.interface_size = sizeof(Parcel);
    made.name = const_cast<char*>("weft parcel");
    return made;
  }();
  return &operations;
}

int make_datatype(starpu_data_handle_t handle, unsigned /*node*/, MPI_Datatype* type) {
  const Parcel& parcel = parcel_of(handle);
  int axis = parcel.extent.size() - 1;
  const Index row = parcel.strides[axis] == parcel.width ? parcel.extent[axis--] : 1;
  MPI_Type_contiguous(static_cast<int>(row * parcel.width), MPI_BYTE, type);
  for (; axis >= 0; --axis) {
    MPI_Datatype inner = *type;
    MPI_Type_create_hvector(static_cast<int>(parcel.extent[axis]), 1, parcel.strides[axis], inner, type);
    MPI_Type_free(&inner);
  }
  return MPI_Type_commit(type);
}

class StarpuMessage final : public Ranks::Message {
 public:
  StarpuMessage(Parcel parcel, MPI_Comm communicator) : communicator_(communicator) {
    starpu_data_register(&handle_, STARPU_MAIN_RAM, &parcel, parcel_operations());
    starpu_data_set_sequential_consistency_flag(handle_, 0);
  }
  StarpuMessage(const StarpuMessage&) = delete;
  StarpuMessage& operator=(const StarpuMessage&) = delete;
  ~StarpuMessage() override { starpu_data_unregister_no_coherency(handle_); }

  // A synchronous send waits for its receive, so StarPU never allocates memory for one that comes early.
  void start(std::function<void()> done) override {
    done_ = std::move(done);
    const Parcel& parcel = parcel_of(handle_);
    (parcel.is_sent ? starpu_mpi_issend_detached : starpu_mpi_irecv_detached)(
        handle_, parcel.peer, parcel.tag, communicator_,
        [](void* self) { std::exchange(static_cast<StarpuMessage*>(self)->done_, nullptr)(); }, this);
  }

 private:
  MPI_Comm communicator_;
  starpu_data_handle_t handle_ = nullptr;
  std::function<void()> done_;
};

/// StarPU-MPI starts to listen on a new communicator only once something has come on an old one, if it was left
/// listening there. A receive that starts after its message was announced leaves it so.
void send_to_self(MPI_Comm communicator) {
  int rank = 0;
  MPI_Comm_rank(communicator, &rank);
  std::array<std::byte, 2> bytes{};
  StarpuMessage arriving({false, rank, 0, &bytes.front(), 1, {1}, {1}}, communicator);
  StarpuMessage leaving({true, rank, 0, &bytes.back(), 1, {1}, {1}}, communicator);
  const auto start = [](StarpuMessage& message) {
    const auto done = std::make_shared<std::promise<void>>();
    std::future<void> ended = done->get_future();
    message.start([done] { done->set_value(); });
    return ended;
  };
  const std::future<void> arrived = start(arriving);
  start(leaving).wait();
  arrived.wait();
}

struct Process {
  std::mutex mutex;
  int sessions = 0;
  bool is_running = false;
  std::vector<MPI_Comm> communicators;  ///< the first is StarPU-MPI's own
  /// The program started StarPU-MPI before Weft's first use, and ends it.
  bool is_guest = starpu_mpi_get_thread_cpuid() >= 0;

  /// It is never destroyed, since a session may be a static object's.
  static Process& instance() {
    static Process& process = *[] {
      // MPI_Finalize starts by deleting this attribute, so a runtime may outlive it.
      int key = 0;
      const auto on_finalize = [](MPI_Comm, int, void*, void*) {
        const std::scoped_lock lock(instance().mutex);
        instance().stop();
        return MPI_SUCCESS;
      };
      MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, nullptr);
      MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
      return new Process;
    }();
    return process;
  }

  void start() {
    if (!is_guest) {
      // Its thread keeps to the cores that its maker has.
      const exec::Variable unbound("STARPU_MPI_NOBIND", "1");
      MPI_Comm_dup(MPI_COMM_SELF, &communicators.emplace_back());
      starpu_mpi_init_comm(nullptr, nullptr, 0, communicators.front());
    }
    starpu_mpi_interface_datatype_node_register(parcel_operations()->interfaceid, make_datatype,
                                                [](MPI_Datatype* type) { MPI_Type_free(type); });
    is_running = true;
  }

  void stop() {
    if (is_guest || !std::exchange(is_running, false)) return;
    starpu_mpi_interface_datatype_unregister(parcel_operations()->interfaceid);
    starpu_mpi_shutdown_comm(communicators.front());
    for (MPI_Comm& communicator : std::exchange(communicators, {})) MPI_Comm_free(&communicator);
  }
};

}  // namespace

Session::Session(MPI_Comm communicator) : communicator_(communicator) {
  Process& process = Process::instance();
  const std::scoped_lock lock(process.mutex);
  if (!process.is_running) process.start();
  ++process.sessions;
  starpu_mpi_comm_register(process.communicators.emplace_back(communicator));
  if (process.communicators.size() > 1) send_to_self(process.communicators.front());
}

Session::~Session() {
  Process& process = Process::instance();
  const std::scoped_lock lock(process.mutex);
  if (--process.sessions == 0) process.stop();
}

std::unique_ptr<Ranks::Message> Session::prepare(const Parcel& parcel) const {
  // StarPU-MPI files waiting sends and early arrivals in one table, by peer and tag alone. A receive that starts after
  // a send with its tag would take that send for its message, so the two directions never share a tag.
  int rank = 0;
  MPI_Comm_rank(communicator_, &rank);
  Parcel tagged = parcel;
  tagged.tag = 2 * parcel.tag + (parcel.is_sent == (rank < parcel.peer) ? 1 : 0);
  return std::make_unique<StarpuMessage>(tagged, communicator_);
}

}  // namespace weft::mpi
