// Frames that run through a source, a pipeline and a sink.
#pragma once

#include <functional>
#include <memory>

#include "weft/view.hpp"

namespace weft {

namespace detail {
class StreamState;
}

/// The source and the sink each have a thread of their own, and see the frames in order, numbered from 0.
struct StreamOptions {
  Dims shape;  ///< of a frame; to send several at a time, give them a first axis
  DType type = DType::float32;
  /// Returns where the frame is, packed in C order: in `buffer`, which it has filled, or in host memory of its own that
  /// stays untouched until the sink has had that frame. Null ends the stream.
  std::function<const void*(Index number, const View& buffer)> source;
  /// The result has the layout that `Pipeline::result_of` gives, and lasts until this returns.
  std::function<void(Index number, const ConstView& result)> sink;
  int depth = 3;  ///< frames under way for each GPU; the source waits while there are that many
};

/// A running stream. Destroying it cancels it and waits, and drops any error.
class [[nodiscard]] Stream {
 public:
  explicit Stream(std::unique_ptr<detail::StreamState> state);
  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) noexcept;
  ~Stream();

  /// From any thread. Calls that are under way finish, and no others start.
  void cancel() const;
  /// Throws the first thing that any stage threw, or `cancelled`. The frames before one that fails in the source or the
  /// pipeline still reach the sink. Not from the source or the sink.
  void wait();

 private:
  std::unique_ptr<detail::StreamState> state_;
};

}  // namespace weft
