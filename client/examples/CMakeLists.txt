# Builds as part of Vernier, or on its own against an installed package.
cmake_minimum_required(VERSION 3.25)
project(VernierExamples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(Vernier 0.1 REQUIRED)
endif()

foreach(example IN ITEMS energy films kmeans nearby)
  add_executable(example-${example} ${example}.cc)
  target_link_libraries(example-${example} PRIVATE Vernier::client)
endforeach()
