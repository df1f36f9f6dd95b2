add_executable(blur_volume blur_volume.cpp)
target_link_libraries(blur_volume PRIVATE weft::weft)
weft_set_warnings(blur_volume)
