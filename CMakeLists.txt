cmake_minimum_required(VERSION 3.20...3.31)
project(floodplane LANGUAGES CXX)

option(FLOODPLANE_WERROR "Treat compiler warnings as errors" OFF)
option(FLOODPLANE_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

if(CMAKE_CXX_BYTE_ORDER STREQUAL "BIG_ENDIAN" OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "floodplane needs a 64-bit, little-endian processor")
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

if(MINGW)
  # Before 3.12, Python's headers know that they are on 64 bits only under Microsoft's compiler.
  add_compile_definitions(MS_WIN64=)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/core/*.cpp)

# The core is built once for each instruction set, as modules of their own, so that the linker
# cannot hand an AVX2 copy of an inline function to the portable code. Python picks one at import.
function(add_core name)
  # Calls share only atomic counters, and already run side by side without the GIL.
  nanobind_add_module(${name} FREE_THREADED NOMINSIZE ${sources})
  target_compile_features(${name} PRIVATE cxx_std_17)
  target_include_directories(${name} PRIVATE src/core)
  target_compile_definitions(${name} PRIVATE FLOODPLANE_MODULE=${name})
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_libraries(${name} PRIVATE Threads::Threads)
  if(MSVC)
    # Without this, its C++17 has older rules for templates, and for constants in lambdas.
    target_compile_options(${name} PRIVATE /permissive-)
  else()
    target_compile_options(${name} PRIVATE -Wall -Wextra $<$<BOOL:${FLOODPLANE_WERROR}>:-Werror>)
    # A fused multiply and add rounds differently, so distances would depend on the processor.
    target_compile_options(${name} PRIVATE -ffp-contract=off)
  endif()
  if(MINGW)
    # Python does not look for MinGW's own libraries, so they are linked in.
    target_link_options(${name} PRIVATE -static)
  endif()
  if(FLOODPLANE_SANITIZE)
    set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_compile_options(${name} PRIVATE ${sanitize} -O1 -g1 -D_GLIBCXX_ASSERTIONS)
    target_link_options(${name} PRIVATE ${sanitize})
  endif()
  install(TARGETS ${name} LIBRARY DESTINATION floodplane)
endfunction()

add_core(_core)

include(CheckCXXSourceCompiles)
check_cxx_source_compiles([[
  #if !defined(__x86_64__) && !defined(_M_X64)
  #error
  #endif
  int main() {}
]] TARGET_IS_X86_64)
if(TARGET_IS_X86_64 AND MSVC)
  add_core(_core_avx2 /arch:AVX2)
elseif(TARGET_IS_X86_64)
  add_core(_core_avx2 -mavx2 -mbmi -mbmi2 -mpopcnt)
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # On Windows, GCC cannot align the stack to 32 bytes, and yet stores vectors as if it had.
    target_compile_options(_core_avx2 PRIVATE -Wa,-muse-unaligned-vector-move)
  endif()
endif()
