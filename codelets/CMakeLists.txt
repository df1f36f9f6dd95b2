weft_layer(spec SOURCES box.cpp bundle.cpp copy.cpp cpu_method.cpp direct_call.cpp epilogue.cpp gathering.cpp
  gpu_method.cpp on_chip.cpp on_chip_pair.cpp on_chip_split.cpp on_chip_tile.cpp sweep.cpp types.cpp walk.cpp)
target_include_directories(weft_spec PUBLIC spec/include)

weft_layer(ops USES spec)

weft_layer(cpu SOURCES backend.cpp blends.cpp copy.cpp fftw_plan.cpp lane_runner.cpp line_runner.cpp maps.cpp
  reductions.cpp USES ops LIBRARIES weft_own_fftw)
set_source_files_properties(cpu/maps.cpp cpu/reductions.cpp
  PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")
set_source_files_properties(cpu/line_runner.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(bytes 32 64)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/lanes_${bytes}.cpp)
  configure_file(cpu/lane_width.cpp.in ${source} @ONLY)
  target_sources(weft_cpu PRIVATE ${source})
  set(options -O2 -ffp-contract=fast -Wno-psabi)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    list(APPEND options -mavx2 -mfma $<$<EQUAL:${bytes},64>:-mavx512f> $<$<EQUAL:${bytes},64>:-mavx512vl>)
  endif()
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${options}")
endforeach()

if(WEFT_CUDA)
  weft_layer(cuda
    SOURCES backend.cpp contest.cpp copy_kernels.cu cufft_plan.cpp cufft_routines.cpp device.cpp elementwise.cu
      line_kernels.cu on_chip_routine.cpp on_chip_tile.cu plain_lines.cu
    USES ops LIBRARIES CUDA::cudart CUDA::cufft)
  # Kernels are slow to compile, and gain more from separate cores.
  set_target_properties(weft_cuda PROPERTIES UNITY_BUILD OFF)
  foreach(real float double)
    foreach(part RANGE 3)
      configure_file(cuda/on_chip_part.cu.in on_chip_${real}_${part}.cu @ONLY)
      target_sources(weft_cuda PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/on_chip_${real}_${part}.cu)
    endforeach()
  endforeach()
else()
  weft_layer(cuda SOURCES device_absent.cpp USES spec)
endif()

weft_layer(starpu SOURCES box_interface.cpp submission.cpp USES cpu LIBRARIES PkgConfig::STARPU)
