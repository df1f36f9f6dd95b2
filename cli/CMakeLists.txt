find_package(CLI11 2 REQUIRED)

add_library(weft_commands OBJECT
  file_job.cpp info.cpp jobs.cpp main.cpp progress.cpp report.cpp show.cpp trace.cpp values.cpp
  bench/bench.cpp bench/case.cpp bench/compare.cpp bench/expert.cpp bench/fftw_peer.cpp bench/json.cpp bench/peers.cpp
  bench/pipelines.cpp bench/reference.cpp bench/scaling.cpp)
target_include_directories(weft_commands PUBLIC .)
target_link_libraries(weft_commands PUBLIC weft::weft weft_fftw CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
weft_set_warnings(weft_commands)
if(WEFT_CUDA)
  target_sources(weft_commands PRIVATE bench/cufft_peer.cu)
  target_link_libraries(weft_commands PUBLIC CUDA::cufft CUDA::cudart)
else()
  target_sources(weft_commands PRIVATE bench/cufft_absent.cpp)
endif()

add_executable(weft_cli bench/ranks_elsewhere.cpp)
set_target_properties(weft_cli PROPERTIES OUTPUT_NAME weft)
target_link_libraries(weft_cli PRIVATE weft_commands)
weft_set_warnings(weft_cli)

# The same command with MPI, to which `mpirun weft bench` turns. The other commands then start without loading MPI.
if(WEFT_MPI)
  add_executable(weft_cli_ranks bench/ranks.cpp)
  set_target_properties(weft_cli_ranks PROPERTIES
    OUTPUT_NAME weft-ranks RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft)
  find_library(FFTW_MPI fftw3_mpi HINTS ${FFTW_LIBRARY_DIRS})
  find_library(FFTWF_MPI fftw3f_mpi HINTS ${FFTW_LIBRARY_DIRS})
  if(FFTW_MPI AND FFTWF_MPI)
    target_sources(weft_cli_ranks PRIVATE bench/fftw_mpi_peer.cpp)
    target_link_libraries(weft_cli_ranks PRIVATE ${FFTW_MPI} ${FFTWF_MPI})
  else()
    target_sources(weft_cli_ranks PRIVATE bench/fftw_mpi_absent.cpp)
  endif()
  target_link_libraries(weft_cli_ranks PRIVATE weft_commands weft::mpi)
  weft_set_warnings(weft_cli_ranks)
  add_dependencies(weft_cli weft_cli_ranks)
endif()
