# Each checks its own result. Those with code of their own for the devices are plain C++ where there is no CUDA.
foreach(source blur_volume.cpp gaussian_derivative.cpp heat_solver.cpp power_law_noise.cpp pulse_compression.cpp
    pulsar_search.cu spectrometer.cpp wave_packet.cu)
  get_filename_component(name ${source} NAME_WE)
  if(source MATCHES "cu$" AND NOT WEFT_CUDA)
    set_source_files_properties(${source} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -xc++)
  endif()
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE weft::weft)
  weft_set_warnings(${name})
  add_test(NAME example-${name} COMMAND ${name})
endforeach()

if(WEFT_MPI)
  add_executable(poisson_on_ranks poisson_on_ranks.cpp)
  target_link_libraries(poisson_on_ranks PRIVATE weft::mpi)
  weft_set_warnings(poisson_on_ranks)
  weft_test_on_ranks(example-poisson_on_ranks 3 $<TARGET_FILE:poisson_on_ranks>)
endif()
