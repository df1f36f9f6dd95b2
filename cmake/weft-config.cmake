include(${CMAKE_CURRENT_LIST_DIR}/weft-targets.cmake)

# Compiled with the caller's own compiler, since Fortran's module files are not portable.
get_filename_component(WEFT_FORTRAN_SOURCE ${CMAKE_CURRENT_LIST_DIR}/../../../include/weft.f90 ABSOLUTE)
get_filename_component(WEFT_MPI_FORTRAN_SOURCE ${CMAKE_CURRENT_LIST_DIR}/../../../include/weft_mpi.f90 ABSOLUTE)
