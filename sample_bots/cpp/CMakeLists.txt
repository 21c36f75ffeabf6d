cmake_minimum_required(VERSION 3.16)
project(bot CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(GRPC IMPORTED_TARGET grpc++ protobuf)
endif()
find_program(PROTOC protoc)
find_program(GRPC_PLUGIN grpc_cpp_plugin)
if(NOT GRPC_FOUND OR NOT PROTOC OR NOT GRPC_PLUGIN)
  message(FATAL_ERROR "Install gRPC for C++ and pkg-config. Debian and Ubuntu:\n"
    "  apt install libgrpc++-dev libprotobuf-dev protobuf-compiler-grpc pkg-config\n"
    "macOS:\n"
    "  brew install grpc pkgconf")
endif()

# The client, generated from proto/.
set(GENERATED pitspit/v1/referee.grpc.pb.cc)
foreach(NAME cards pits spit referee)
  list(APPEND PROTOS ${PROJECT_SOURCE_DIR}/proto/pitspit/v1/${NAME}.proto)
  list(APPEND GENERATED pitspit/v1/${NAME}.pb.cc)
endforeach()
add_custom_command(
  OUTPUT ${GENERATED}
  COMMAND ${PROTOC} -I ${PROJECT_SOURCE_DIR}/proto --cpp_out=. --grpc_out=.
          --plugin=protoc-gen-grpc=${GRPC_PLUGIN} ${PROTOS}
  DEPENDS ${PROTOS}
  VERBATIM)
add_library(protocol STATIC ${GENERATED})
target_include_directories(protocol SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
target_link_libraries(protocol PUBLIC PkgConfig::GRPC)
target_compile_options(protocol PRIVATE -O0)  # builds faster; costs microseconds per message

add_executable(bot main.cpp strategy.cpp)
target_link_libraries(bot PRIVATE protocol)
target_compile_options(bot PRIVATE -Wall -Wextra)
