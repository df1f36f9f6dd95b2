find_package(Catch2 3.3 REQUIRED)

add_library(weft_test_support STATIC support/oracle.cpp support/scenario.cpp)
target_include_directories(weft_test_support PUBLIC .)
target_link_libraries(weft_test_support PUBLIC weft_spec)
weft_set_warnings(weft_test_support)

function(weft_test_program name)
  cmake_parse_arguments(program "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${program_SOURCES})
  target_link_libraries(${name} PRIVATE weft_test_support Catch2::Catch2WithMain ${program_LIBRARIES})
  # Optimising Catch2's macros is slow and gains nothing.
  target_compile_options(${name} PRIVATE -O1)
  weft_set_warnings(${name})
endfunction()

weft_test_program(planner_tests LIBRARIES weft_plan weft_cpu
  SOURCES planner/auditor.cpp planner/machines.cpp planner/property_test.cpp)
weft_test_program(job_tests LIBRARIES weft::weft
  SOURCES jobs/convolution_test.cpp jobs/devices_test.cpp jobs/fused_test.cpp jobs/huge_test.cpp jobs/property_test.cpp jobs/refusal_test.cpp jobs/rig.cpp
          jobs/transform_test.cpp)

if(WEFT_CUDA)
  add_library(split_gpu MODULE split_gpu/split_gpu.cpp)
  target_link_libraries(split_gpu PRIVATE CUDA::cudart CUDA::cufft ${CMAKE_DL_LIBS})
  target_include_directories(split_gpu PRIVATE $<TARGET_PROPERTY:weft_cuda,INTERFACE_INCLUDE_DIRECTORIES>)
  weft_set_warnings(split_gpu)
endif()
