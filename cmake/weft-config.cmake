include(${CMAKE_CURRENT_LIST_DIR}/weft-targets.cmake)

# Compiled with the caller's own compiler, since Fortran's module files are not portable.
get_filename_component(weft_INCLUDE_DIR ${CMAKE_CURRENT_LIST_DIR}/../../../include ABSOLUTE)
set(WEFT_FORTRAN_SOURCES ${weft_INCLUDE_DIR}/weft_c.f90 ${weft_INCLUDE_DIR}/weft.f90)
set(WEFT_MPI_FORTRAN_SOURCES ${WEFT_FORTRAN_SOURCES} ${weft_INCLUDE_DIR}/weft_mpi.f90)
