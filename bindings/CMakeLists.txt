target_sources(weft PRIVATE c/pipeline.cpp c/runtime.cpp)
target_include_directories(weft PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/c/include>)
set(WEFT_FORTRAN_SOURCE ${CMAKE_CURRENT_SOURCE_DIR}/fortran/weft.f90 CACHE INTERNAL "")

if(WEFT_PYTHON)
  add_subdirectory(python)
endif()
