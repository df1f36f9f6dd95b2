// How the examples report on themselves.
#pragma once

#include <cmath>
#include <complex>
#include <iostream>

/// The relative L2 error of the pairs that it is shown.
class Deviation {
 public:
  void add(std::complex<double> actual, std::complex<double> expected) {
    error_ += std::norm(actual - expected);
    size_ += std::norm(expected);
  }
  [[nodiscard]] double value() const { return std::sqrt(error_ / size_); }

 private:
  double error_ = 0;
  double size_ = 0;
};

inline bool check(const std::string& what, double error, double limit) {
  std::cerr << what << ": " << error << (error <= limit ? " (right)\n" : " (WRONG)\n");
  return error <= limit;
}

/// The exit status of an example that returns whether it was right.
template <class Example>
int status_of(Example example) {
  try {
    return example() ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
