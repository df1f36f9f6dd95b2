# A library of its own, so that a program without ranks never loads MPI.
add_library(weft_mpi SHARED runtime.cpp session.cpp sharing.cpp)
add_library(weft::mpi ALIAS weft_mpi)
target_include_directories(weft_mpi PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${PROJECT_BINARY_DIR}/layers/exec)
target_link_libraries(weft_mpi PUBLIC weft $<BUILD_INTERFACE:MPI::MPI_CXX> PRIVATE PkgConfig::STARPU_MPI PkgConfig::HWLOC)
target_link_options(weft_mpi PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
get_target_property(version weft SOVERSION)
set_target_properties(weft_mpi PROPERTIES EXPORT_NAME mpi VERSION ${PROJECT_VERSION} SOVERSION ${version})
weft_set_warnings(weft_mpi)
