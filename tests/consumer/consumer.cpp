#include <weft/weft.hpp>

int main() {
  std::vector<double> in{1, 2, 3, 4};
  std::vector<double> out(4);
  const std::vector<double> kernel{1, 10, 100};
  const weft::Runtime runtime;
  const weft::View from(in.data(), {4});
  runtime.plan_convolution(from, weft::ConstView(kernel.data(), {3}), weft::View(out.data(), {4})).run();
  if (std::abs(out[1] - 123) > 1e-10) return 1;
  try {
    static_cast<void>(runtime.plan_fft(weft::FftKind::fft, from, from));
  } catch (const weft::Error& error) {
    return error.code() == weft::ErrorCode::invalid_argument ? 0 : 2;
  }
  return 3;
}
