#include "plan/exchange.hpp"

namespace weft::plan {
namespace {

constexpr Index kSmallestPiece = Index{2} << 20;
/// Of all that one rank sends in an exchange.
constexpr Index kMostPieces = 256;

/// The parts of `held` that `need` takes, in the pieces in which they travel. Both ends find the same.
std::vector<Fragment> pieces_of(const Dims& shape, const Fragment& held, const Box& need, const Dims& pace) {
  std::vector<Fragment> pieces;
  for (const Fragment& part : Field{shape, held.at.type, {held}}.parts(need)) {
    const Index width = width_of(part.at.type);
    const Index bytes = std::max(kSmallestPiece, held.box.extent.product() * width / kMostPieces);
    Dims extent = part.box.extent;
    if (const auto* axis = std::ranges::find_if(pace, [&](Index one) { return extent[one] > 1; }); axis != pace.end())
      extent[*axis] = ceil_div(extent[*axis], std::max<Index>(extent.product() * width / bytes, 1));
    const Dims order = all_axes(shape.size());
    for (const Box& slice : tile(part.box, extent, order)) {
      for (const Box& box : tile(slice, runs_of(slice.extent, kLargestMessage / width).front().extent, order))
        pieces.push_back(part.part(box));
    }
  }
  return pieces;
}

/// A half, a quarter and two eighths. The first is large, since it travels while the senders still compute, and the
/// last small, since nothing hides the work on it.
std::vector<Box> waves_of(const Box& need, DType type, const Dims& pace, int ranks) {
  constexpr Index kEighths = 8;
  const auto* axis = std::ranges::find_if(pace, [&](Index one) { return need.extent[one] >= kEighths; });
  if (axis == pace.end() || bytes_of(need.extent, type) / ranks < kEighths * kSmallestPiece / 2) return {need};
  std::vector<Box> waves;
  Index start = 0;
  for (const Index eighths : {4, 6, 7, 8}) {
    Box& wave = waves.emplace_back(need);
    wave.start[*axis] += start;
    wave.extent[*axis] = need.extent[*axis] * eighths / kEighths - start;
    start += wave.extent[*axis];
  }
  return waves;
}

}  // namespace

Exchange Exchanger::between(const Dims& shape, DType type, const Holding& from, const Holding& to, Ledger& ledger) {
  Exchange exchange{.order = order_};
  const auto message = [&](int peer, Index& count, const Fragment& data, std::size_t wave) {
    Message made{.peer = peer, .tag = count++, .data = data, .wave = wave};
    const Dims packed = packed_strides(data.box.extent, order_);
    const CopyShape shape_sent = copy_shape(data.box.extent, data.strides, packed, type);
    // MPI walks single elements slowly, and Open MPI takes a stride of -1 byte for +1.
    if (data.device != kHost || !has_dense_rows(shape_sent) || std::ranges::min(shape_sent.from) < 0)
      made.via = ledger.allocate(arena_buffer(machine_.sends_from_gpus ? data.device : kHost), data.box, packed, type);
    return made;
  };
  const auto for_each_piece = [&](const Fragment& held, const Box& need, auto visit) {
    const std::vector<Box> waves = waves_of(need, type, to.pace, machine_.ranks);
    for (std::size_t wave = 0; wave < waves.size(); ++wave) {
      for (const Fragment& piece : pieces_of(shape, held, waves[wave], from.pace)) visit(piece, wave);
    }
  };
  // Each rank starts with its neighbour, so that they do not all send to the same one at once.
  for (int distance = 1; distance < machine_.ranks; ++distance) {
    const int target = (machine_.rank + distance) % machine_.ranks;
    const int source = (machine_.rank + machine_.ranks - distance) % machine_.ranks;
    if (from.own && to.layout[target]) {
      for_each_piece(*from.own, *to.layout[target], [&](const Fragment& piece, std::size_t wave) {
        exchange.sends.push_back(message(target, sent_[target], piece, wave));
      });
    }
    if (to.own && from.layout[source]) {
      const Fragment remote{*from.layout[source], kHost, {.type = type}, Dims::filled(shape.size(), 0)};
      for_each_piece(remote, to.own->box, [&](const Fragment& piece, std::size_t wave) {
        exchange.receives.push_back(message(source, received_[source], to.own->part(piece.box), wave));
      });
    }
  }
  for (auto* messages : {&exchange.sends, &exchange.receives}) std::ranges::stable_sort(*messages, {}, &Message::wave);
  if (!to.own) return exchange;
  exchange.waves = waves_of(whole(to.own->box.extent), type, to.pace, machine_.ranks);
  if (!from.own) return exchange;
  for (const Fragment& piece : pieces_of(shape, *from.own, to.own->box, from.pace)) {
    if (const Fragment place = to.own->part(piece.box); place.at != piece.at) exchange.kept.emplace_back(piece, place);
  }
  return exchange;
}

}  // namespace weft::plan
