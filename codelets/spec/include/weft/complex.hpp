// Complex arithmetic for host and device, without the NaN handling that makes std::complex slow.
#pragma once

// WEFT_HD marks a function that is compiled for the GPU too, where nvcc is the compiler.
#ifdef __CUDACC__
#define WEFT_HD __host__ __device__ __forceinline__
// GPUs load an aligned pair in one instruction. Host arrays may be aligned only as std::complex is.
#define WEFT_PAIR_ALIGNED(Real) alignas(2 * sizeof(Real))
#else
#define WEFT_HD inline __attribute__((always_inline))
#define WEFT_PAIR_ALIGNED(Real)
#endif

namespace weft {

template <class Real>
struct WEFT_PAIR_ALIGNED(Real) Complex {
  Real re;
  Real im;
};

template <class Real>
WEFT_HD Complex<Real> operator+(Complex<Real> a, Complex<Real> b) {
  return {a.re + b.re, a.im + b.im};
}

template <class Real>
WEFT_HD Complex<Real> operator-(Complex<Real> a, Complex<Real> b) {
  return {a.re - b.re, a.im - b.im};
}

template <class Real>
WEFT_HD Complex<Real> operator*(Complex<Real> a, Complex<Real> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class Real>
WEFT_HD Complex<Real> operator*(Complex<Real> a, Real factor) {
  return {a.re * factor, a.im * factor};
}

template <class Real>
WEFT_HD Complex<Real> conj(Complex<Real> a) {
  return {a.re, -a.im};
}

/// The squared magnitude, as std::norm.
template <class Real>
WEFT_HD Real norm(Complex<Real> a) {
  return a.re * a.re + a.im * a.im;
}

template <class Real>
WEFT_HD bool is_finite(Complex<Real> a) {
  return a.re * 0 + a.im * 0 == 0;
}

}  // namespace weft
