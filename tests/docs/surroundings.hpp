// What the manual's C++ snippets take for granted.
#pragma once

#include <cmath>
#include <weft/weft.hpp>

inline namespace surroundings {
extern weft::Runtime runtime;
extern weft::Pipeline pipeline;
extern weft::Plan plan;
extern weft::View in, out, other_in, other_out, source, potential, otf;
extern std::vector<float> volume, psf, result, matrix;
extern std::vector<std::complex<double>> kx2, ky2, kz2, values, bins;
extern float* device_pointer;
extern void* stream;
extern weft::Index n, nx, rows, cols, count;
extern int argc, level, rank, ranks;
extern char** argv;
void launch_my_kernel(...);
bool read_frame(void* buffer);
void send(const weft::ConstView& spectra);
}  // namespace surroundings
