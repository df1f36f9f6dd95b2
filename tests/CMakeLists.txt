find_package(Catch2 3.3 REQUIRED)

add_library(weft_test_support STATIC support/oracle.cpp support/step_oracle.cpp support/scenario.cpp)
target_include_directories(weft_test_support PUBLIC .)
target_link_libraries(weft_test_support PUBLIC weft_spec)
weft_set_warnings(weft_test_support)

function(weft_test_program name)
  cmake_parse_arguments(PARSE_ARGN program "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${program_SOURCES})
  target_link_libraries(${name} PRIVATE weft_test_support Catch2::Catch2WithMain ${program_LIBRARIES})
  # Optimising Catch2's macros is slow and gains nothing.
  target_compile_options(${name} PRIVATE -O1)
  weft_set_warnings(${name})
endfunction()

weft_test_program(planner_tests LIBRARIES weft_plan weft_cpu
  SOURCES planner/auditor.cpp planner/chain_test.cpp planner/interpreter.cpp planner/machines.cpp
    planner/property_test.cpp planner/ranks_test.cpp planner/strategy_test.cpp)
# The devices that the tests of the public interface share.
add_library(weft_rig OBJECT jobs/rig.cpp)
target_link_libraries(weft_rig PUBLIC weft::weft weft_test_support Catch2::Catch2)
target_compile_options(weft_rig PRIVATE -O1)
weft_set_warnings(weft_rig)

weft_test_program(job_tests LIBRARIES weft_rig
  SOURCES jobs/channels_test.cpp jobs/convolution_test.cpp jobs/devices_test.cpp jobs/fused_test.cpp
    jobs/gathered_test.cpp jobs/huge_test.cpp jobs/iterated_test.cpp jobs/orders_test.cpp jobs/pipeline_test.cpp
    jobs/property_test.cpp jobs/refusal_test.cpp jobs/stream_test.cpp jobs/stress_test.cpp jobs/transform_test.cpp)
if(WEFT_MPI)
  weft_test_program(rank_tests LIBRARIES weft_rig weft::mpi SOURCES ranks/boxes.cpp ranks/failure_test.cpp ranks/main.cpp ranks/results_test.cpp)
  foreach(ranks 1 2 3 4 6)
    weft_test_on_ranks(${ranks}-ranks ${ranks} $<TARGET_FILE:rank_tests> --order decl --abort)
  endforeach()
endif()

weft_test_program(process_tests LIBRARIES weft::weft weft_fftw weft_topology PkgConfig::STARPU
  SOURCES jobs/placement_test.cpp jobs/process_test.cpp)

# The simulated bus comes first, so the linker takes nothing from the CUDA layer.
weft_test_program(staging_tests LIBRARIES weft_host SOURCES staging/simulated_bus.cpp staging/stager_test.cpp)

weft_test_program(fault_tests LIBRARIES weft_rig ${CMAKE_DL_LIBS} SOURCES faults/faults_test.cpp faults/injection.cpp)

if(WEFT_CUDA)
  foreach(program fault_tests process_tests)
    target_compile_definitions(${program} PRIVATE WEFT_CUDA)
    target_link_libraries(${program} PRIVATE CUDA::cudart)
  endforeach()
  add_library(split_gpu MODULE split_gpu/split_gpu.cpp)
  target_link_libraries(split_gpu PRIVATE CUDA::cudart CUDA::cufft ${CMAKE_DL_LIBS})
  target_include_directories(split_gpu PRIVATE $<TARGET_PROPERTY:weft_cuda,INTERFACE_INCLUDE_DIRECTORIES>)
  weft_set_warnings(split_gpu)
endif()

# Compiled here so that it is linted. scripts/fuzz.sh links it.
add_library(fuzz_formats OBJECT fuzz/formats.cpp)
target_link_libraries(fuzz_formats PRIVATE weft_io)

# weft_test(NAME PROGRAM FILTER [VARIABLE=VALUE...]). Catch2 exits with 4 if it skipped every test.
function(weft_test name program filter)
  add_test(NAME ${name} COMMAND ${program} ${filter})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 4 TIMEOUT 900 ENVIRONMENT "${ARGN}")
endfunction()

weft_test(planner planner_tests *)
weft_test(process process_tests *)
weft_test(faults fault_tests *)
weft_test(staging staging_tests *)
weft_test(cpu job_tests ~[huge]~[fused]~[gathered])
foreach(nodes 2 3 4)
  weft_test(${nodes}-numa-nodes job_tests [devices],[long],[stress] WEFT_TEST_DEVICES=${nodes}-nodes
    "HWLOC_SYNTHETIC=pack:${nodes} [numa(memory=4GB)] core:1 pu:1" STARPU_USE_NUMA=1 STARPU_WORKERS_NOBIND=1
    STARPU_HOSTNAME=synthetic-${nodes} WEFT_TEST_EFFORT=0.5)
  set_tests_properties(${nodes}-numa-nodes PROPERTIES PROCESSORS ${nodes})
endforeach()
weft_test(gpu job_tests [devices],[long],[lengths],[fused],[gathered],[huge] WEFT_TEST_DEVICES=gpu)
weft_test(gpu-faults fault_tests * WEFT_TEST_DEVICES=gpu)
weft_test(gpu-and-cpu job_tests [devices],[long] WEFT_TEST_DEVICES=gpu+cpu)
if(WEFT_CUDA)
  weft_test(split-gpu job_tests [devices],[long] WEFT_TEST_DEVICES=3-gpus WEFT_SPLIT_GPU=3 LD_PRELOAD=$<TARGET_FILE:split_gpu>)
endif()

function(weft_pytest name folder)
  add_test(NAME ${name}
    COMMAND ${PROJECT_SOURCE_DIR}/.deps/venv/bin/pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200 ENVIRONMENT "${ARGN}")
endfunction()

weft_pytest(command-line cli WEFT=$<TARGET_FILE:weft_cli>)
weft_pytest(consumers consumer WEFT_BUILD=${PROJECT_BINARY_DIR} WEFT_STARPU_ROOT=${STARPU_PREFIX}
  WEFT_MPIEXEC=$<$<BOOL:${WEFT_MPI}>:${MPIEXEC_EXECUTABLE}> ${WEFT_MPI_ENVIRONMENT})
if(WEFT_PYTHON)
  weft_pytest(python python PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  weft_pytest(manual docs PYTHONPATH=${PROJECT_BINARY_DIR}/python WEFT=$<TARGET_FILE:weft_cli>)
endif()
