cmake_minimum_required(VERSION 3.20)
project(desk LANGUAGES CXX)

find_program(L1C l1c REQUIRED)

add_custom_command(
    OUTPUT risk.o risk.h
    COMMAND ${L1C} build ${CMAKE_CURRENT_SOURCE_DIR}/risk.l1 --recoverable --emit obj -o risk.o --header risk.h
            --dep-file risk.d
    DEPENDS risk.l1
    DEPFILE risk.d
    VERBATIM)

add_executable(desk main.cpp risk.o risk.h)
target_compile_features(desk PRIVATE cxx_std_20)
target_compile_options(desk PRIVATE -Wall -Wextra -pedantic)
target_include_directories(desk PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
