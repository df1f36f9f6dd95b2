find_package(CLI11 2 REQUIRED)

add_executable(weft_cli
  file_job.cpp info.cpp jobs.cpp main.cpp progress.cpp report.cpp show.cpp trace.cpp values.cpp
  bench/bench.cpp bench/case.cpp bench/compare.cpp bench/expert.cpp bench/fftw_peer.cpp bench/json.cpp bench/peers.cpp
  bench/pipelines.cpp
  bench/reference.cpp bench/scaling.cpp)
set_target_properties(weft_cli PROPERTIES OUTPUT_NAME weft)
target_include_directories(weft_cli PRIVATE .)
target_link_libraries(weft_cli PRIVATE weft::weft weft_fftw CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
weft_set_warnings(weft_cli)
if(WEFT_CUDA)
  target_sources(weft_cli PRIVATE bench/cufft_peer.cu)
  target_link_libraries(weft_cli PRIVATE CUDA::cufft)
else()
  target_sources(weft_cli PRIVATE bench/cufft_absent.cpp)
endif()
