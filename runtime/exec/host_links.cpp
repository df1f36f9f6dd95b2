#include "exec/host_links.hpp"

#include <cstring>
#include <fstream>
#include <future>

#include "exec/cache_folder.hpp"
#include "host/memory.hpp"

namespace weft::exec {
namespace {

/// The stager cuts smaller boxes into smaller chunks, which are slower.
constexpr Index kBoxBytes = Index{32} << 20;
/// Each way. Together they are more than the host's caches hold.
constexpr Index kBoxes = 8;
/// Over the boxes in one timing, so that filling and draining the stager count for little.
constexpr Index kLaps = 2;

/// `move(up, down)` carries all the boxes in either direction or both, and waits for them.
plan::Link rates_of(const std::function<void(bool up, bool down)>& move) {
  const auto rate = [&](bool up, bool down) {
    std::array<double, 3> seconds{};
    for (double& one : seconds) {
      const auto start = starpu::Clock::now();
      move(up, down);
      one = std::chrono::duration<double>(starpu::Clock::now() - start).count();
    }
    std::ranges::sort(seconds);
    return kLaps * kBoxes * kBoxBytes / seconds[1];
  };
  return {rate(true, false), rate(false, true), rate(true, true)};
}

topology::HostLinks measure(int gpu, host::Stager& stager) {
  const auto current = cuda::make_current(gpu);
  const auto device = cuda::allocate(gpu, 2 * kBoxBytes);
  const auto for_each_box = [&](std::byte* memory, bool up, bool down, const auto& start) {
    const CopyShape shape{1, {kBoxBytes}, {1}, {1}};
    for (Index turn = 0; turn < kLaps * kBoxes; ++turn) {
      const Index box = turn % kBoxes;
      if (up) start(host::StagedCopy{shape, {memory, box * kBoxBytes}, {device.get(), 0, gpu}});
      if (down) start(host::StagedCopy{shape, {device.get(), kBoxBytes, gpu}, {memory, (kBoxes + box) * kBoxBytes}});
    }
  };
  auto pinned = host::allocate_pinned(2 * kBoxes * kBoxBytes);
  const std::array streams{cuda::make_stream(), cuda::make_stream()};
  const auto directly = [&](bool up, bool down) {
    for_each_box(pinned.get(), up, down, [&](const host::StagedCopy& copy) {
      cuda::transfer(copy.shape, copy.from.base + copy.from.offset, copy.to.base + copy.to.offset,
                     streams.at(copy.to.gpu < 0 ? 1 : 0).get());
    });
    for (const auto& stream : streams) cuda::synchronize(stream.get());
  };
  const plan::Link direct_rates = rates_of(directly);
  pinned.reset();

  // On the pages that a user's array has.
  std::vector<std::byte> pageable(2 * kBoxes * kBoxBytes);
  const auto staged = [&](bool up, bool down) {
    std::vector<std::future<std::exception_ptr>> outcomes;
    for_each_box(pageable.data(), up, down,
                 [&](const host::StagedCopy& copy) { outcomes.push_back(stager.copy(copy)); });
    for (const auto& outcome : outcomes) outcome.wait();
  };
  return {direct_rates, rates_of(staged)};
}

}  // namespace

topology::HostLinks host_links(int gpu, int staging_threads, const std::function<host::Stager&()>& stager) {
  const CacheFolder folder("links");
  const std::filesystem::path path =
      folder.file(cuda::facts_of(gpu).pci_address + "." + std::to_string(staging_threads));
  topology::HostLinks links;
  const std::array rates{&links.pinned.up,   &links.pinned.down,   &links.pinned.both,
                         &links.pageable.up, &links.pageable.down, &links.pageable.both};
  std::ifstream stored(path);
  for (double* rate : rates) stored >> *rate;
  if (stored && std::ranges::all_of(rates, [](const double* rate) { return *rate > 1e6; })) return links;
  try {
    links = measure(gpu, stager());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    // Typical of PCIe 4, until a start finds room to measure.
    return {{24e9, 24e9, 20e9}, {12e9, 12e9, 8e9}};
  }
  std::ofstream file(path);
  for (const double* rate : rates) file << *rate << '\n';
  return links;
}

}  // namespace weft::exec
