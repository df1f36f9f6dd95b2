#include "starpu/submission.hpp"

#include <utility>

#include "starpu/box_interface.hpp"

namespace weft::starpu {

struct Submission::Node {
  starpu_task* task = starpu_task_create();  ///< StarPU frees it once it has run
  starpu_task* completion = task;            ///< what later nodes wait for
  starpu_data_handle_t box = nullptr;
  const Site* site = nullptr;
  Span* span = nullptr;
  Body body;
  HostStage stage;
  bool has_successor = false;
  const Submission* owner = nullptr;
  std::size_t number = 0;

  static Node& of(void* argument) { return *static_cast<Node*>(argument); }

  void end() const {
    span->end = Clock::now();
    owner->ended_(number);
  }

  void run(void* stream) const {
    const auto worker = std::ranges::find(site->workers, starpu_worker_get_id());
    span->lane = static_cast<int>(worker - site->workers.begin());
    span->begin = Clock::now();
    body(span->lane, stream);
  }

  /// The one codelet: FFTW on a core, or cuFFT and the fused kernels on a GPU.
  static starpu_codelet* compute_codelet() {
    static starpu_codelet codelet = [] {
      starpu_codelet made{};  // NOLINT(bugprone-invalid-enum-default-initialization): StarPU asks for zeros
      made.name = "weft sweeps";
      made.cpu_funcs[0] = [](void** /*buffers*/, void* argument) { of(argument).run(nullptr); };
#ifdef STARPU_USE_CUDA
      made.cuda_funcs[0] = [](void** /*buffers*/, void* argument) { of(argument).run(starpu_cuda_get_local_stream()); };
      made.cuda_flags[0] = STARPU_CUDA_ASYNC;
#endif
      return made;
    }();
    return &codelet;
  }
};

namespace {

/// Runs nowhere, and reads its box on a given node, which makes StarPU bring the box there.
starpu_codelet* fetch_codelet(unsigned node) {
  static std::vector<starpu_codelet> codelets = [] {
    std::vector<starpu_codelet> made(STARPU_MAXNODES);
    for (int target = 0; target < STARPU_MAXNODES; ++target) {
      starpu_codelet& codelet = made[target];
      codelet.name = "weft transfer";
      codelet.where = STARPU_NOWHERE;
      codelet.nbuffers = 1;
      codelet.modes[0] = STARPU_R;
      codelet.specific_nodes = 1;
      codelet.nodes[0] = target;
    }
    return made;
  }();
  return &codelets[node];
}

/// Submitting fails only if no worker can run the task, and each names workers that exist.
void submit(starpu_task* task) { [[maybe_unused]] const int status = starpu_task_submit(task); }

}  // namespace

Submission::Submission(std::function<bool()> cancelled, std::function<void(std::size_t)> ended)
    : cancelled_(std::move(cancelled)), ended_(std::move(ended)) {}

Submission::~Submission() {
  for (const auto& node : nodes_) {
    if (node->box != nullptr) starpu_data_unregister_no_coherency(node->box);
  }
}

Submission::Node& Submission::add(const std::vector<int>& after, Span& span) {
  Node& node = *nodes_.emplace_back(std::make_unique<Node>());
  node.span = &span;
  node.owner = this;
  node.number = nodes_.size() - 1;
  std::vector<starpu_task*> earlier;
  for (const int index : after) {
    earlier.push_back(nodes_[index]->completion);
    nodes_[index]->has_successor = true;
  }
  starpu_task_declare_deps_array(node.task, earlier.size(), earlier.data());
  node.task->prologue_callback_func = [](void* argument) { Node::of(argument).span->begin = Clock::now(); };
  node.task->epilogue_callback_func = [](void* argument) { Node::of(argument).end(); };
  node.task->prologue_callback_arg = node.task->epilogue_callback_arg = &node;
  return node;
}

void Submission::add_task(const Site& site, Body body, const std::vector<int>& after, Span& span) {
  Node& node = add(after, span);
  node.site = &site;
  node.body = std::move(body);
  node.task->cl = Node::compute_codelet();
  node.task->cl_arg = &node;
  node.task->where = site.is_gpu ? STARPU_CUDA : STARPU_CPU;
  if (site.workers.size() == 1) {
    node.task->execute_on_a_specific_worker = 1;
    node.task->workerid = site.workers.front();
  } else {
    node.task->workerids = const_cast<std::uint32_t*>(site.worker_mask.data());
    node.task->workerids_len = site.worker_mask.size();
  }
}

void Submission::add_transfer(const CopyShape& shape, const std::byte* from, const Site& source, std::byte* to,
                              const Site& target, const std::vector<int>& after, Span& span) {
  Node& node = add(after, span);
  node.box = register_box({shape, from, source.node, to, target.node}, cancelled_);
  node.task->cl = fetch_codelet(target.node);
  node.task->where = STARPU_NOWHERE;
  node.task->handles[0] = node.box;
}

void Submission::add_host_stage(HostStage stage, const std::vector<int>& after, Span& span) {
  Node& node = add(after, span);
  node.stage = std::move(stage);
  node.completion = starpu_task_create();
  node.task->epilogue_callback_func = [](void* argument) {
    const Node& ready = Node::of(argument);
    // The submission may be gone as soon as the stage is done, so it runs from a copy.
    HostStage(ready.stage)([&ready] {
      ready.end();
      submit(ready.completion);
    });
  };
}

void Submission::add_join(const std::vector<int>& after, Span& span) { add(after, span); }

void Submission::start(std::function<void()> done) {
  done_ = std::move(done);
  std::vector<starpu_task*> leaves;
  for (const auto& node : nodes_) {
    if (!node->has_successor) leaves.push_back(node->completion);
  }
  starpu_task* last = starpu_task_create();
  starpu_task_declare_deps_array(last, leaves.size(), leaves.data());
  last->callback_func = [](void* argument) {
    std::exchange(*static_cast<std::function<void()>*>(argument), nullptr)();
  };
  last->callback_arg = &done_;
  for (const auto& node : nodes_) submit(node->task);
  submit(last);
}

}  // namespace weft::starpu
