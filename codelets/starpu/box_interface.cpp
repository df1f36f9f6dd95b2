#include "starpu/box_interface.hpp"

#include <new>

#include "cpu/copy.hpp"
#include "spec/box.hpp"

namespace weft::starpu {
namespace {

struct Replica {
  std::byte* data;
  Index width;
  Dims extent;
  Dims strides;  ///< bytes
  const std::function<bool()>* cancelled;

  [[nodiscard]] std::size_t bytes() const { return extent.product() * width; }
};

Replica& replica(void* data_interface) { return *static_cast<Replica*>(data_interface); }

Replica& replica_on(starpu_data_handle_t handle, unsigned node) {
  return replica(starpu_data_get_interface_on_node(handle, node));
}

CopyShape shape_between(const Replica& from, const Replica& to) {
  return {from.width, from.extent, from.strides, to.strides};
}

/// Away from its two ends, a box exists only if StarPU relays it through a third node. It is then packed.
void register_replicas(starpu_data_handle_t handle, int home_node, void* home) {
  Replica packed = replica(home);
  packed.data = nullptr;
  packed.strides = c_strides(packed.extent);
  for (Index& stride : packed.strides) stride *= packed.width;
  for (int node = 0; node < STARPU_MAXNODES; ++node) {
    new (starpu_data_get_interface_on_node(handle, node)) Replica(node == home_node ? replica(home) : packed);
  }
}

starpu_ssize_t allocate_relay(void* data_interface, unsigned node) {
  Replica& relay = replica(data_interface);
  relay.data =
      reinterpret_cast<std::byte*>(starpu_malloc_on_node(node, relay.bytes()));  // NOLINT(performance-no-int-to-ptr)
  return relay.data == nullptr ? -ENOMEM : static_cast<starpu_ssize_t>(relay.bytes());
}

void free_relay(void* data_interface, unsigned node) {
  const Replica& relay = replica(data_interface);
  starpu_free_on_node(node, reinterpret_cast<std::uintptr_t>(relay.data), relay.bytes());
}

int copy_between_hosts(void* source, unsigned /*source_node*/, void* target, unsigned /*target_node*/) {
  const Replica& from = replica(source);
  if (!(*from.cancelled)()) cpu::copy(shape_between(from, replica(target)), from.data, replica(target).data);
  return 0;
}

int copy_by_planes(void* source, unsigned source_node, void* target, unsigned target_node, void* request) {
  const Replica& from = replica(source);
  const Replica& to = replica(target);
  int status = 0;
  if ((*from.cancelled)()) return status;
  for_each_plane(shape_between(from, to), [&](const Plane& plane) {
    const int started =
        starpu_interface_copy2d(reinterpret_cast<std::uintptr_t>(from.data + plane.from_offset), 0, source_node,
                                reinterpret_cast<std::uintptr_t>(to.data + plane.to_offset), 0, target_node,
                                plane.row_bytes, plane.rows, plane.from_pitch, plane.to_pitch, request);
    if (started != 0) status = -EAGAIN;
  });
  return status;
}

starpu_data_interface_ops* box_operations() {
  static const starpu_data_copy_methods kCopies = [] {
    starpu_data_copy_methods methods{};
    methods.ram_to_ram = copy_between_hosts;
    methods.any_to_any = copy_by_planes;
    return methods;
  }();
  static starpu_data_interface_ops operations = [] {
    starpu_data_interface_ops made{};
    made.register_data_handle = register_replicas;
    made.allocate_data_on_node = allocate_relay;
    made.free_data_on_node = free_relay;
    made.copy_methods = &kCopies;
    made.get_size = [](starpu_data_handle_t handle) { return replica_on(handle, STARPU_MAIN_RAM).bytes(); };
    made.footprint = [](starpu_data_handle_t handle) {
      return static_cast<std::uint32_t>(replica_on(handle, STARPU_MAIN_RAM).bytes());
    };
    made.compare = [](void* a, void* b) { return static_cast<int>(replica(a).bytes() == replica(b).bytes()); };
    made.interfaceid = static_cast<starpu_data_interface_id>(starpu_data_interface_get_next_id());
    made.interface_size = sizeof(Replica);
    made.dontcache = 1;
    made.name = const_cast<char*>("weft box");
    return made;
  }();
  return &operations;
}

}  // namespace

starpu_data_handle_t register_box(const BoxTransfer& transfer, const std::function<bool()>& cancelled) {
  const CopyShape& shape = transfer.shape;
  Replica home{const_cast<std::byte*>(transfer.from), shape.width, shape.extent, shape.from, &cancelled};
  starpu_data_handle_t handle = nullptr;
  starpu_data_register(&handle, static_cast<int>(transfer.from_node), &home, box_operations());
  starpu_data_set_sequential_consistency_flag(handle, 0);
  starpu_data_ptr_register(handle, transfer.to_node);
  replica_on(handle, transfer.to_node) = {transfer.to, shape.width, shape.extent, shape.to, &cancelled};
  return handle;
}

}  // namespace weft::starpu
