cmake_minimum_required(VERSION 3.16)
project(callers C)
find_package(ilufab 0.1 REQUIRED)

add_executable(shared newton.c)
target_link_libraries(shared ilufab::ilufab)
add_executable(static newton.c)
target_link_libraries(static ilufab::static)
